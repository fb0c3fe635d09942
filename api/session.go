package api

import (
	"iter"
	"math/rand/v2"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

func (r router) addSession() {
	r.plain(public, webSocket("intersect", "/v1/sets/{name}/intersect", "Run one session on a WebSocket"), r.intersect)
}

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

func (s *Server) intersect(c echo.Context) error {
	found, err := s.open(c)
	if err != nil {
		return err
	}
	defer found.release()
	// The public gets only some of the sessions, so it cannot shut out those with a token.
	if roleOf(c) == public && (s.config.Token != "" || s.config.ReadToken != "") {
		if !s.publicSessions.take() {
			return busy(c, http.StatusTooManyRequests, "%d sessions without a token are under way, which is the limit (half of --max-sessions)", cap(s.publicSessions))
		}
		defer s.publicSessions.release()
	}
	if err := s.takeSession(c); err != nil {
		return err
	}
	defer s.sessions.release()
	if err := requireHandshake(c, "setmeet intersect"); err != nil {
		return err
	}

	options := intersect.Options{KeyRules: found.KeyRules, Seed: rand.Uint64()}
	if roleOf(c) == owner || found.sample {
		options.Elements = s.explained(c, found.keys)
	}
	if len(found.KeyColumns) > 1 {
		c.Response().Header().Set(transport.KeyColumnsHeader, transport.EncodeColumns(found.KeyColumns))
	}
	var result *intersect.Result
	link, err := transport.Accept(s.working, c.Response(), c.Request(), transport.Limits{Silence: s.config.Timeout, Total: s.config.MaxTime})
	if err == nil {
		var failure error
		if err = found.use(func(prepared *intersect.Set, intact func() error) error {
			link.BeforeWrite = func() error { return s.explainAny(c, intact()) }
			result, failure = link.Serve(prepared, options)
			return nil
		}); err != nil {
			failure = link.Refuse(s.explain(c, err))
		}
		err = failure
	}
	s.record(c, result, err)
	return nil
}

func (s *Server) takeSession(c echo.Context) error {
	if s.sessions.take() {
		return nil
	}
	return busy(c, http.StatusServiceUnavailable, "%d sessions and downloads are under way, which is the limit (--max-sessions)", cap(s.sessions))
}

func (s *Server) explainAny(c echo.Context, err error) error {
	if err == nil {
		return nil
	}
	return s.explain(c, err)
}

func isHandshake(r *http.Request) bool {
	return r.Method == http.MethodGet && r.ContentLength == 0 && strings.EqualFold(r.Header.Get("Upgrade"), "websocket") &&
		(strings.HasSuffix(r.URL.Path, "/intersect") || strings.HasSuffix(r.URL.Path, "/join"))
}

// explained yields only errors that a client may see.
func (s *Server) explained(c echo.Context, keys iter.Seq2[[]byte, error]) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for key, err := range keys {
			if !yield(key, s.explainAny(c, err)) {
				return
			}
		}
	}
}

func (s *Server) record(c echo.Context, result *intersect.Result, err error) {
	if result == nil {
		s.metrics.sessions.WithLabelValues("failed").Inc()
		if c.Get(causeKey) == nil {
			c.Set(causeKey, err)
		}
		return
	}
	s.metrics.sessions.WithLabelValues("done").Inc()
	s.metrics.sessionBytes.WithLabelValues("sent").Add(float64(result.BytesSent))
	s.metrics.sessionBytes.WithLabelValues("received").Add(float64(result.BytesReceived))
	c.Set(factsKey, []any{"theirs", result.Theirs, "common", result.Common, "bytes", result.BytesSent + result.BytesReceived, "messages", result.Messages})
}
