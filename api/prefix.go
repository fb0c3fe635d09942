package api

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"
)

// A Handler may be mounted under a path prefix, which it finds out from each request. The
// routes and the pages need not know of it. Only the paths that go back to a client do.

// mountPrefix returns what has been stripped from the start of the request's path, escaped as
// the client sent it and with no slash at its end. It is empty if nothing has.
func mountPrefix(r *http.Request) string {
	prefix, found := strings.CutSuffix(sentPath(r), r.URL.EscapedPath())
	if !found || strings.HasPrefix(prefix, "//") { // A client would take the latter for a host.
		return ""
	}
	return strings.TrimSuffix(prefix, "/")
}

// sentPath returns the path of the request line, which http.StripPrefix leaves alone.
func sentPath(r *http.Request) string {
	sent, err := url.ParseRequestURI(r.RequestURI)
	if err != nil {
		return r.URL.EscapedPath() // A request that no server has read has no request line.
	}
	return sent.EscapedPath()
}

// withLeadingSlash puts back the slash of a prefix that was stripped together with it.
func withLeadingSlash(path string) string {
	if strings.HasPrefix(path, "/") {
		return path
	}
	return "/" + path
}

type prefixKey struct{}

func withPrefix(ctx context.Context, prefix string) context.Context {
	return context.WithValue(ctx, prefixKey{}, prefix)
}

// prefixOf returns the request's mountPrefix.
func prefixOf(c echo.Context) string {
	prefix, _ := c.Request().Context().Value(prefixKey{}).(string)
	return prefix
}

// prefixLocation lets a route give its Location as if the service were at the root.
func prefixLocation(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		response := c.Response()
		response.Before(func() {
			if location := response.Header().Get("Location"); strings.HasPrefix(location, "/") {
				response.Header().Set("Location", prefixOf(c)+location)
			}
		})
		return next(c)
	}
}
