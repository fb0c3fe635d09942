// Package api is setmeet's HTTP service. NewHandler returns it to mount in a server of your own,
// and New gives it an address, as `setmeet serve` does. docs/server.md describes its routes.
package api

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"

	"golang.org/x/sync/semaphore"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/relay"
	"github.com/setmeet/setmeet/internal/server/runqueue"
)

// A Server is the service on an address of its own.
type Server struct {
	config  Config
	guard   *guard
	catalog *catalog
	metrics *metrics

	// cluster is nil for a server that is alone.
	cluster *cluster.Cluster
	// queue and locks are nil for a server without a data directory.
	queue *runqueue.Queue
	locks lockService
	// relay has the rooms, and rooms counts them.
	relay *relay.Relay
	rooms *budget
	// renderings has the reports that were asked for lately.
	renderings renderings
	// imports counts the run files that are being read.
	imports slots

	// These limit the work at once. Watchers are those who follow a run's events.
	sessions, watchers           *budget
	writes, lockLinks, demoLinks slots
	// changes counts the bytes of the PATCH requests that are in memory.
	changes *semaphore.Weighted

	// running ends when the shutdown begins, and working ends when its grace is over.
	running, working context.Context

	// Only New sets these. A mounted Handler uses the fields above and has no address.
	handler  *Handler
	listener net.Listener
	tls      *tls.Config
}

// New checks the configuration, starts to listen and opens the sets. Connections
// wait until Run, which also releases what New holds.
func New(ctx context.Context, config Config) (*Server, error) {
	config = config.withDefaults()
	if err := config.checkLimits(); err != nil {
		return nil, err
	}
	address, err := net.ResolveTCPAddr("tcp", config.Listen)
	if err != nil {
		return nil, failure.New(failure.BadOption, "cannot listen there: %v", err).
			Advise("{listen} takes HOST:PORT, such as 127.0.0.1:8080")
	}
	if config.isUnguarded() && !address.IP.IsLoopback() {
		return nil, failure.New(failure.BadOption, "listening on %s would open the sets to other machines", config.Listen).
			Advise("set {token}")
	}
	guard, err := newGuard(&config, address.IP.IsLoopback())
	if err != nil {
		return nil, err
	}
	tlsConfig, err := loadTLS(&config)
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, err
	}
	handler, err := newHandler(ctx, config, guard)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s := handler.server
	s.handler = handler
	s.listener = listener
	s.tls = tlsConfig
	return s, nil
}

// loadTLS returns nil for a server that speaks plain HTTP.
func loadTLS(config *Config) (*tls.Config, error) {
	if config.TLSCert == "" && config.TLSKey == "" {
		return nil, nil
	}
	if config.TLSCert == "" || config.TLSKey == "" {
		return nil, failure.New(failure.BadOption, "a certificate or its key is missing").
			Advise("{tls-cert} and {tls-key} go together")
	}
	certificate, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
	if err != nil {
		return nil, failure.New(failure.BadOption, "cannot load the certificate: %v", err).
			Advise("check {tls-cert} and {tls-key}")
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

// URL returns the address that the server listens on.
func (s *Server) URL() string {
	if s.tls != nil {
		return "https://" + s.listener.Addr().String()
	}
	return "http://" + s.listener.Addr().String()
}

// Run serves until ctx ends, and then lets the work under way finish within Config.Grace.
func (s *Server) Run(ctx context.Context) error {
	server := &http.Server{
		Handler:           s.handler,
		TLSConfig:         s.tls,
		BaseContext:       func(net.Listener) context.Context { return context.WithoutCancel(ctx) },
		ReadHeaderTimeout: s.config.Timeout,
		IdleTimeout:       s.config.Timeout,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(s.config.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		if s.tls != nil {
			failed <- server.ServeTLS(s.listener, "", "")
		} else {
			failed <- server.Serve(s.listener)
		}
	}()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.handler.beginShutdown()
	if server.Shutdown(s.working) != nil {
		_ = server.Close() // The grace is over.
	}
	return errors.Join(err, s.handler.Close())
}
