package api

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"
)

// A guard decides who may call the server.
type guard struct {
	token    string
	loopback bool // the server listens nowhere else
}

func newGuard(config *Config, loopback bool) (*guard, error) {
	if !loopback && config.Token == "" {
		return nil, fmt.Errorf("listening on %s would open the sets to other machines; set --token", config.Listen)
	}
	return &guard{config.Token, loopback}, nil
}

func (g *guard) admit(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		origin, err := url.Parse(r.Header.Get("Origin"))
		switch {
		case g.loopback && !isLoopback(r.Host):
			// A web page can point its own name at 127.0.0.1.
			return problem(http.StatusForbidden, "this server does not answer to the host %q", r.Host)
		case err != nil || origin.String() != "" && !strings.EqualFold(origin.Host, r.Host):
			return problem(http.StatusForbidden, "pages from %q may not call this server", r.Header.Get("Origin"))
		case g.token != "" && !sameSecret(r.Header.Get("Authorization"), "Bearer "+g.token):
			c.Response().Header().Set("WWW-Authenticate", "Bearer")
			return problem(http.StatusUnauthorized, "this needs the server's token; pass it in --token or SETMEET_TOKEN")
		}
		return next(c)
	}
}

func isLoopback(hostPort string) bool {
	host := strings.ToLower((&url.URL{Host: hostPort}).Hostname())
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || host == "localhost"
}

// sameSecret takes a time that tells nothing of either, not even the length.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}
