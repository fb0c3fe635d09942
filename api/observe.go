package api

import (
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
)

// These keys of the echo.Context hold what a route adds to its line in the log.
const (
	// factsKey holds pairs of a name and a value, in a slice.
	factsKey = "facts"
	// causeKey holds the request's failure in full.
	causeKey = "cause"
)

// observe is the middleware that counts and logs each request.
func (s *Server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		start := time.Now()
		// This is deferred so that it also happens for an answer that is aborted.
		defer func() {
			took := time.Since(start)
			s.countRequest(c, took)
			s.logRequest(c, took)
		}()
		if err := next(c); err != nil {
			c.Error(err)
		}
		return nil
	}
}

func (s *Server) countRequest(c echo.Context, took time.Duration) {
	route := c.Request().Method + " " + c.Path()
	if _, known := s.guard.needs[route]; !known {
		route = "other"
	}
	s.metrics.requests.WithLabelValues(route, strconv.Itoa(c.Response().Status)).Inc()
	s.metrics.requestSeconds.WithLabelValues(route).Observe(took.Seconds())
}

// logRequest writes no query and no header, so a token cannot reach the log. Nor does a room's id.
func (s *Server) logRequest(c echo.Context, took time.Duration) {
	r := c.Request()
	status := c.Response().Status
	facts := []any{"method", r.Method, "path", withoutRoomID(c), "status", status, "client", r.RemoteAddr, "took", took}
	added, _ := c.Get(factsKey).([]any)
	facts = append(facts, added...)

	// A 304 comes as an error, and is no failure.
	failed := c.Get(causeKey) != nil && status != http.StatusNotModified
	if failed {
		facts = append(facts, "error", c.Get(causeKey))
	}
	level := slog.LevelInfo
	switch {
	case status >= http.StatusInternalServerError:
		level = slog.LevelError
	case failed:
		level = slog.LevelWarn
	case !strings.HasPrefix(c.Path(), "/v1/"):
		level = slog.LevelDebug
	}
	s.config.Logger.Log(r.Context(), level, "request", facts...)
}
