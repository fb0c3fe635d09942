package cli

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/transport"
)

func healthCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "health",
		Short: "Exit with 0 if the server that SETMEET_LISTEN describes is up, else 1 (for containers)",
		Args:  operands(0),
		RunE: func(*cobra.Command, []string) error {
			if err := checkHealth(); err != nil {
				notify("%v", err)
				return exitStatus(1) // Docker reserves 2
			}
			return nil
		},
	}
}

func checkHealth() error {
	host, port, err := net.SplitHostPort(cmp.Or(os.Getenv("SETMEET_LISTEN"), rest.DefaultListen))
	if err != nil {
		return fmt.Errorf("SETMEET_LISTEN: %w", err)
	}
	if net.ParseIP(host).IsUnspecified() {
		host = ""
	}
	scheme := "http://"
	if os.Getenv("SETMEET_TLS_CERT") != "" {
		scheme = "https://"
	}
	// The certificate is for the server's public name, and nothing secret is sent.
	local := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	response, err := local.Get(scheme + net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port) + "/healthz")
	if err != nil {
		return transport.RequestError(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return transport.ResponseError(response)
	}
	return nil
}
