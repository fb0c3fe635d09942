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
		Short: "Check that the server on this machine is up, as a container's health check",
		Long: "Exit with 0 if the server is up, and otherwise with 1. It finds the server by the variables\n" +
			"that configure `setmeet serve`: SETMEET_LISTEN, and SETMEET_TLS_CERT for HTTPS.",
		Args: operands(0),
		RunE: func(*cobra.Command, []string) error {
			if err := checkHealth(); err != nil {
				notify("%v", err)
				return exitStatus(1) // Docker reserves 2.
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
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1" // The server listens on every address.
	}
	scheme := "http://"
	if os.Getenv("SETMEET_TLS_CERT") != "" {
		scheme = "https://"
	}
	// The certificate is for the server's public name, and nothing secret is sent.
	local := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	response, err := local.Get(scheme + net.JoinHostPort(host, port) + "/healthz")
	if err != nil {
		return transport.RequestError(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return transport.ResponseError(response)
	}
	return nil
}
