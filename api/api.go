// Package api is setmeet's HTTP service. docs/server.md describes its routes.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
)

// A Server is the service on one address.
type Server struct {
	config   Config
	listener net.Listener
	guard    *guard
	files    map[string]*fileSet

	// Sessions outlive their requests as far as net/http can tell.
	sessions sync.WaitGroup
	running  context.Context
}

// New checks the configuration, starts to listen and reads the files.
// Connections wait until Run.
func New(ctx context.Context, config Config) (_ *Server, err error) {
	s := &Server{config: config.withDefaults()}
	address, err := net.ResolveTCPAddr("tcp", s.config.Listen)
	if err != nil {
		return nil, err
	}
	if s.guard, err = newGuard(&s.config, address.IP.IsLoopback()); err != nil {
		return nil, err
	}
	if s.listener, err = net.ListenTCP("tcp", address); err != nil {
		return nil, err
	}
	if s.files, err = loadFiles(ctx, &s.config); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	return s, nil
}

// URL returns the address that the server listens on.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Run serves until ctx ends.
func (s *Server) Run(ctx context.Context) error {
	s.running = ctx
	server := &http.Server{
		Handler:           s.routes(),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		ErrorLog:          slog.NewLogLogger(s.config.Logger.Handler(), slog.LevelWarn),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	defer s.sessions.Wait()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) routes() http.Handler {
	e := echo.New()
	e.HTTPErrorHandler = writeProblem
	e.GET("/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.GET("/v1/sets/:name/intersect", s.intersect, s.guard.admit)
	return e
}
