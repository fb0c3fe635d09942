package api

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/failure"
)

// sites checks where a request comes from. Above all it keeps other web pages from driving
// the server through a visitor's browser.
type sites struct {
	// loopback is true if the service is reached only through this machine.
	loopback bool
	// localClientsOnly has each request's connection checked. It is for a mounted Handler,
	// which cannot know where its server listens.
	localClientsOnly bool
	// unguarded is true if whoever is let in may do everything.
	unguarded bool
	// hosts and origins are those that the configuration allows, as a browser writes them.
	hosts, origins []string
	// shared has the paths that a page of any origin may load.
	shared map[string]bool
}

func newSites(config *Config, loopback bool) (sites, error) {
	s := sites{loopback: loopback, unguarded: config.isUnguarded(), shared: map[string]bool{}}
	for _, host := range config.AllowHosts {
		if config.isUnguarded() {
			return s, failure.New(failure.BadOption, "the host %q would let other machines in", host).
				Advise("{allow-host} needs {token}, {read-token} or {public}")
		}
		u, err := url.Parse("//" + host)
		if err != nil || u.Host != host || u.Hostname() == "" || strings.Contains(host, "*") {
			return s, failure.New(failure.BadOption, "%q is not a host", host).
				Advise("for {allow-host}, want a name, such as sets.example.com")
		}
		s.hosts = append(s.hosts, hostname(host))
	}
	for _, given := range config.AllowOrigins {
		if given == "*" && config.isUnguarded() {
			return s, failure.New(failure.BadOption, "the origin * would let every web page in").
				Advise("{allow-origin} '*' needs {token}, {read-token} or {public}")
		}
		origin, err := parseOrigin(given)
		if err != nil {
			return s, err
		}
		s.origins = append(s.origins, origin)
	}
	return s, nil
}

// parseOrigin returns an origin as a browser writes it: in lower case, and without a default port.
func parseOrigin(origin string) (string, error) {
	if origin == "*" {
		return origin, nil
	}
	u, err := url.Parse(strings.ToLower(origin))
	if err != nil || u.Scheme == "" || u.Host == "" || len(u.Path) > 1 || strings.Contains(u.Host, "*") {
		return "", failure.New(failure.BadOption, "%q is not an origin", origin).
			Advise("for {allow-origin}, want a scheme and a host, such as https://app.example.com")
	}
	switch u.Scheme {
	case "http":
		u.Host = strings.TrimSuffix(u.Host, ":80")
	case "https":
		u.Host = strings.TrimSuffix(u.Host, ":443")
	}
	return u.Scheme + "://" + u.Host, nil
}

func hostname(hostPort string) string { return strings.ToLower((&url.URL{Host: hostPort}).Hostname()) }

// answersTo is false for a name that a web page may have pointed at this server.
func (s *sites) answersTo(host string) bool {
	address, _ := netip.ParseAddr(host)
	if address.IsLoopback() || host == "localhost" || slices.Contains(s.hosts, host) {
		return true
	}
	if s.loopback {
		return false
	}
	// A server that other machines reach has names that it cannot know, unless it was given some.
	return len(s.hosts) == 0 || address.IsValid()
}

// isLocal reports whether a request has come over loopback or a Unix socket. It looks at the
// server's end too, because middleware may have replaced RemoteAddr by what a header claims.
func isLocal(r *http.Request) bool {
	switch own := r.Context().Value(http.LocalAddrContextKey).(type) {
	case *net.UnixAddr:
		return true
	case *net.TCPAddr:
		if !own.IP.IsLoopback() {
			return false
		}
	}
	client, _, err := net.SplitHostPort(r.RemoteAddr)
	if err != nil {
		client = r.RemoteAddr // Such middleware often leaves out the port.
	}
	return net.ParseIP(client).IsLoopback()
}

// proxyHeaders are those that proxies and tunnels add, besides any that begins with X-Forwarded-.
var proxyHeaders = []string{"Forwarded", "Via", "X-Real-Ip", "X-Client-Ip", "True-Client-Ip", "Cf-Connecting-Ip"}

// signOfProxy returns what shows that a request has come through a proxy, or "" if nothing does.
// A proxy on this machine connects over loopback and may rewrite the Host, so neither tells.
func signOfProxy(r *http.Request) string {
	for name := range r.Header {
		if strings.HasPrefix(name, "X-Forwarded-") || slices.Contains(proxyHeaders, name) {
			return "has the header " + name
		}
	}
	// A bare proxy_pass in nginx adds no header, but it speaks HTTP/1.0, as today's clients do not.
	if r.Proto == "HTTP/1.0" {
		return "is in HTTP/1.0"
	}
	return ""
}

// isOwnOrigin reports whether a page is the server's own, directly or through its reverse proxy.
func (s *sites) isOwnOrigin(r *http.Request, origin string) bool {
	_, page, _ := strings.Cut(origin, "://")
	if page == "" {
		return false
	}
	if strings.EqualFold(page, r.Host) || slices.Contains(s.hosts, page) {
		return true
	}
	if s.unguarded {
		return false // It has no proxy, so the Host is the one that the browser sent.
	}

	// A proxy may have dropped the Host's port, or replaced all of it. The browser still knows
	// whether the page called its own origin, but says so only to HTTPS and localhost.
	site := r.Header.Get("Sec-Fetch-Site")
	if site != "" {
		return site == "same-origin"
	}
	name := hostname(page)
	if name == hostname(r.Host) {
		return (&url.URL{Host: r.Host}).Port() == ""
	}
	return slices.Contains(s.hosts, name)
}

// checkWayIn checks the connection, the signs of a proxy and the Host.
func (s *sites) checkWayIn(c echo.Context) error {
	r := c.Request()
	if s.localClientsOnly && !isLocal(r) {
		return problem(http.StatusForbidden, "this server has no token, so it serves only its own machine").advise("see {token}")
	}
	if c.Path() == healthPath {
		return nil // A balancer checks by whatever name it has for the server, and learns nothing else.
	}
	sign := signOfProxy(r)
	if s.unguarded && sign != "" {
		return problem(http.StatusForbidden, "this server has no token, so it refuses what may have come through a proxy, and the request %.100s", sign).
			advise("start the server with {token}, {read-token} or {public}")
	}
	if !s.answersTo(hostname(r.Host)) {
		return problem(http.StatusForbidden, "this server does not answer to the host %.100q", r.Host).advise("see {allow-host}")
	}
	return nil
}

// checkSite checks the way in and the Origin. It answers a preflight request itself.
func (s *sites) checkSite(c echo.Context) (answered bool, err error) {
	r := c.Request()
	header := c.Response().Header()
	// A page can embed a URL without sending an Origin, so every answer must forbid that.
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cache-Control", "private, no-cache")
	header.Add("Vary", "Origin")

	if err := s.checkWayIn(c); err != nil {
		return false, err
	}
	origin := r.Header.Get("Origin")
	if origin == "" || s.shared[c.Path()] || s.isOwnOrigin(r, origin) {
		return false, nil
	}
	if !slices.Contains(s.origins, origin) && !slices.Contains(s.origins, "*") {
		return false, problem(http.StatusForbidden, "pages from %.100q may not call this server", origin).advise("see {allow-origin}")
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
