package api

import (
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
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
	if isHandshake(c.Request()) {
		return nil
	}
	c.Response().Header().Set("Upgrade", "websocket")
	return problem(http.StatusUpgradeRequired, "this is a WebSocket; use `%s`", command)
}

// isHandshake reports whether a request asks for a WebSocket, on a route that is one.
func isHandshake(r *http.Request) bool {
	asks := r.Method == http.MethodGet && r.ContentLength == 0 && strings.EqualFold(r.Header.Get("Upgrade"), "websocket")
	return asks && (strings.HasSuffix(r.URL.Path, "/intersect") || strings.HasSuffix(r.URL.Path, "/join"))
}
