package api

import (
	"iter"
	"math/rand/v2"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

func (r router) addSession() {
	r.plain(public, webSocket("intersect", "/v1/sets/{name}/intersect", "Run one session on a WebSocket"), r.intersect)
}

func (s *Server) intersect(c echo.Context) error {
	found, err := s.open(c)
	if err != nil {
		return err
	}
	defer found.release()
	release, err := s.sessions.take(c)
	if err != nil {
		return err
	}
	defer release()
	if err := requireHandshake(c, "setmeet intersect"); err != nil {
		return err
	}
	// From here on the client learns of a failure through the WebSocket.
	result, err := s.runSession(c, found)
	s.recordSession(c, result, err)
	return nil
}

// runSession accepts the WebSocket, and plays the server's side of an intersection on it.
func (s *Server) runSession(c echo.Context, found *set) (*intersect.Result, error) {
	options := intersect.Options{KeyRules: found.KeyRules, Seed: rand.Uint64()}
	if roleOf(c) == owner || found.ShareKeys {
		options.Elements = s.explainKeys(c, found.keys)
	}
	if len(found.KeyColumns) > 0 {
		c.Response().Header().Set(transport.KeyColumnsHeader, transport.EncodeColumns(found.KeyColumns))
	}
	limits := transport.Limits{Silence: s.config.Timeout, Total: s.config.MaxTime}
	link, err := transport.Accept(s.working, c.Response(), c.Request(), limits)
	if err != nil {
		return nil, err
	}
	var result *intersect.Result
	var sessionErr error
	unreadable := found.use(func(prepared *intersect.Set, intact func() error) error {
		link.BeforeWrite = func() error { return s.explainIfAny(c, intact()) }
		result, sessionErr = link.Serve(prepared, options)
		return nil
	})
	if unreadable != nil {
		return result, link.Refuse(s.explain(c, unreadable))
	}
	return result, sessionErr
}

// explainIfAny is explain for an error that may be nil.
func (s *Server) explainIfAny(c echo.Context, err error) error {
	if err == nil {
		return nil
	}
	return s.explain(c, err)
}

// explainKeys yields the keys, with only errors that a client may see.
func (s *Server) explainKeys(c echo.Context, keys iter.Seq2[[]byte, error]) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for key, err := range keys {
			if !yield(key, s.explainIfAny(c, err)) {
				return
			}
		}
	}
}

// recordSession puts the end of a session in the metrics and in the log.
func (s *Server) recordSession(c echo.Context, result *intersect.Result, err error) {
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
