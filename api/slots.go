package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/server/rest"
)

// slots limit how many of something are under way. The limit is the channel's capacity.
type slots chan struct{}

// take reports whether there was a free slot, which the caller must then release.
func (s slots) take() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) release() { <-s }

// takeSession takes a slot of s.sessions, or returns the problem to answer with.
func (s *Server) takeSession(c echo.Context) error {
	if s.sessions.take() {
		return nil
	}
	return busy(c, http.StatusServiceUnavailable, "%d sessions and downloads are under way, which is the limit (%s)",
		cap(s.sessions), spellFlags("{max-sessions}"))
}

// busy refuses a request for which there is no room at present.
func busy(c echo.Context, status int, format string, args ...any) error {
	askToRetry(c)
	return problem(status, format, args...).withCode(rest.Busy)
}

func askToRetry(c echo.Context) { c.Response().Header().Set("Retry-After", "1") }
