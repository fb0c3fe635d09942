package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/dustin/go-humanize/english"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/transport"
)

// webSocket describes a route that is a WebSocket.
func webSocket(id, path, summary string) huma.Operation {
	return huma.Operation{
		OperationID: id, Path: path, Summary: summary,
		Description: "The subprotocol is " + transport.Subprotocol + ". A browser offers its token beside it, as setmeet.token.BASE64URL.",
		Parameters:  []*huma.Param{{Name: "name", In: "path", Required: true, Schema: &huma.Schema{Type: "string"}}},
		Responses:   map[string]*huma.Response{"101": {Description: "Switching Protocols"}},
	}
}

// requireHandshake is the last of a WebSocket's checks, because a browser learns
// why a handshake failed only by a plain request.
func requireHandshake(c echo.Context, command string) error {
	r := c.Request()
	lacking := lackingProxySettings(r)
	if isHandshake(r) && lacking == nil {
		return nil
	}
	c.Response().Header().Set("Upgrade", "websocket")
	// Proxies pass this header on, so it shows that the client did ask for a WebSocket.
	if r.Header.Get("Sec-WebSocket-Key") != "" && lacking != nil {
		return problem(http.StatusUpgradeRequired, "a proxy on the way does not pass WebSockets; in nginx, set %s", english.WordSeries(lacking, "and"))
	}
	return problem(http.StatusUpgradeRequired, "this is a WebSocket; use `%s`", command)
}

// lackingProxySettings returns nginx's setting for each part of a handshake that a request lacks.
func lackingProxySettings(r *http.Request) (settings []string) {
	if !r.ProtoAtLeast(1, 1) {
		settings = append(settings, "`proxy_http_version 1.1`")
	}
	if r.Header.Get("Upgrade") == "" {
		settings = append(settings, "`proxy_set_header Upgrade $http_upgrade`")
	}
	isUpgrade := func(item string) bool { return strings.EqualFold(item, "upgrade") }
	if !slices.ContainsFunc(headerItems(r.Header.Values("Connection")), isUpgrade) {
		settings = append(settings, "`proxy_set_header Connection upgrade`")
	}
	return settings
}

// isHandshake reports whether a request asks for a WebSocket, on a route that is one.
func isHandshake(r *http.Request) bool {
	asks := r.Method == http.MethodGet && r.ContentLength == 0 && strings.EqualFold(r.Header.Get("Upgrade"), "websocket")
	return asks && (strings.HasSuffix(r.URL.Path, "/intersect") || strings.HasSuffix(r.URL.Path, "/join") || r.URL.Path == roomsPath)
}
