package api

import (
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

// sites keeps other web pages from driving the server through a visitor's browser.
type sites struct {
	loopback       bool // the server listens nowhere else
	hosts, origins []string
	shared         map[string]bool // paths that any page may load
}

func newSites(config *Config, loopback, open bool) (sites, error) {
	s := sites{loopback: loopback, shared: map[string]bool{}}
	for _, host := range config.AllowHosts {
		if open {
			return s, errors.New("--allow-host lets other machines in, so it needs --token, --read-token or --public")
		}
		if u, err := url.Parse("//" + host); err != nil || u.Host != host || u.Hostname() == "" || strings.Contains(host, "*") {
			return s, fmt.Errorf("--allow-host %s: want a name, such as sets.example.com", host)
		}
		s.hosts = append(s.hosts, hostname(host))
	}
	for _, origin := range config.AllowOrigins {
		u, err := url.Parse(strings.ToLower(origin))
		switch {
		case origin == "*" && open:
			return s, errors.New("--allow-origin '*' lets every web page in, so it needs --token, --read-token or --public")
		case origin == "*":
		case err != nil || u.Scheme == "" || u.Host == "" || len(u.Path) > 1 || strings.Contains(u.Host, "*"):
			return s, fmt.Errorf("--allow-origin %s: want a scheme and a host, such as https://app.example.com", origin)
		default:
			// As a browser writes it.
			origin = u.Scheme + "://" + strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
		}
		s.origins = append(s.origins, origin)
	}
	return s, nil
}

func hostname(hostPort string) string { return strings.ToLower((&url.URL{Host: hostPort}).Hostname()) }

// answersTo is false for a name that a web page may have pointed at this server.
func (s *sites) answersTo(host string) bool {
	address, _ := netip.ParseAddr(host)
	return address.IsLoopback() || host == "localhost" || slices.Contains(s.hosts, host) ||
		!s.loopback && (len(s.hosts) == 0 || address.IsValid())
}

// checkSite checks Host and Origin, and answers a preflight request itself.
func (s *sites) checkSite(c echo.Context) (answered bool, err error) {
	r, header := c.Request(), c.Response().Header()
	// A page can embed a URL without sending an Origin.
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "private, no-cache")
	header.Add("Vary", "Origin")
	origin := r.Header.Get("Origin")
	_, from, _ := strings.Cut(origin, "://")
	switch {
	case !s.answersTo(hostname(r.Host)):
		return false, problem(http.StatusForbidden, "this server does not answer to the host %.100q; see --allow-host", r.Host)
	case origin == "" || s.shared[c.Path()] || from != "" && (strings.EqualFold(from, r.Host) || slices.Contains(s.hosts, from)):
		return false, nil
	case !slices.Contains(s.origins, origin) && !slices.Contains(s.origins, "*"):
		return false, problem(http.StatusForbidden, "pages from %.100q may not call this server; see --allow-origin", origin)
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", "ETag, Location, Retry-After")
	if r.Method != http.MethodOptions {
		return false, nil
	}
	header.Set("Access-Control-Allow-Methods", "GET, PUT, POST, PATCH, DELETE")
	header.Set("Access-Control-Allow-Headers", "Authorization, Content-Encoding, Content-Type, If-Match, If-None-Match, Setmeet-Fence")
	header.Set("Access-Control-Max-Age", "600")
	return true, c.NoContent(http.StatusNoContent)
}
