package api

import (
	"math/rand/v2"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// intersect runs one session on a WebSocket.
func (s *Server) intersect(c echo.Context) error {
	name := c.Param("name")
	file := s.files[name]
	switch {
	case file == nil:
		return problem(http.StatusNotFound, "there is no set named %q", name)
	case !c.IsWebSocket():
		return problem(http.StatusUpgradeRequired, "this is a WebSocket; use `setmeet intersect`")
	}
	s.sessions.Add(1)
	defer s.sessions.Done()
	link, err := transport.Accept(s.running, c.Response(), c.Request(), transport.Limits{Silence: s.config.Timeout, Total: s.config.MaxTime})
	if err == nil {
		_, err = link.Serve(file.Set, intersect.Options{KeyRules: s.config.KeyRules, Seed: rand.Uint64(), Elements: file.Keys()})
	}
	if err != nil {
		s.config.Logger.Warn("session failed", "set", name, "client", c.Request().RemoteAddr, "error", err)
	}
	return nil
}
