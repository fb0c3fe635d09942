// Package api is setmeet's HTTP service. docs/server.md describes its routes.
package api

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/setmeet/setmeet/internal/lock/lockserver"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/runqueue"
	"github.com/setmeet/setmeet/intersect"
)

var errShutdown = errors.New("the server is shutting down")

// A Server is the service on one address.
type Server struct {
	config   Config
	listener net.Listener
	tls      *tls.Config
	guard    *guard
	catalog  *catalog
	metrics  *metrics

	cluster *cluster.Cluster // or nil

	// Both are nil without a data directory.
	queue *runqueue.Queue
	locks lockService

	sessions, publicSessions, writes, watchers slots
	lockLinks, demoLinks                       slots
	changes                                    *semaphore.Weighted // bytes of the PATCHes in memory

	// Every handler holds this for reading, so that Run can wait for them all.
	// Sessions outlive their requests as far as net/http can tell.
	handlers sync.RWMutex
	// running ends when the grace begins, and working when it is over.
	running, working context.Context
}

// New checks the configuration, starts to listen and opens the sets. Connections
// wait until Run, which also releases what New holds.
func New(ctx context.Context, config Config) (_ *Server, err error) {
	config = config.withDefaults()
	if config.MaxUpload < 0 || config.MaxSessions < 0 || config.MaxKeys < 0 || config.MaxKeys > intersect.MaxLen {
		return nil, fmt.Errorf("limits must be positive, and --max-keys at most %d", intersect.MaxLen)
	}
	s := &Server{
		config: config, sessions: make(slots, config.MaxSessions), writes: make(slots, config.MaxSessions),
		watchers: make(slots, config.MaxSessions), publicSessions: make(slots, (config.MaxSessions+1)/2), changes: semaphore.NewWeighted(2 * changeMax),
		lockLinks: make(slots, lockLinksMax), demoLinks: make(slots, demoLinksMax),
	}
	address, err := net.ResolveTCPAddr("tcp", config.Listen)
	if err != nil {
		return nil, fmt.Errorf("--listen: %w; want HOST:PORT, such as 127.0.0.1:8080", err)
	}
	if s.guard, err = newGuard(&config, address.IP.IsLoopback()); err != nil {
		return nil, err
	}
	if s.tls, err = loadTLS(&config); err != nil {
		return nil, err
	}
	if s.listener, err = net.ListenTCP("tcp", address); err != nil {
		return nil, err
	}
	if err := s.openData(ctx); err != nil {
		return nil, errors.Join(err, s.closeData(), s.listener.Close())
	}
	s.metrics = newMetrics(s)
	return s, nil
}

func (s *Server) openData(ctx context.Context) (err error) {
	config := &s.config
	if config.NATS.URL != "" {
		if s.cluster, err = cluster.Connect(ctx, cluster.Config(config.NATS), config.Logger); err != nil {
			return err
		}
	} else if config.NATS != (Config{}).withDefaults().NATS {
		return errors.New("the --nats-… flags need --nats")
	}
	if s.catalog, err = openCatalog(ctx, config, s.cluster); err != nil || s.catalog.store == nil {
		return err
	}
	if s.cluster != nil {
		s.locks = lockserver.NewReplica(s.cluster, config.Logger)
	} else {
		s.locks = lockserver.NewHub(s.catalog.store, config.Logger)
	}
	return s.openRuns()
}

func (s *Server) closeData() (err error) {
	if s.catalog != nil {
		err = s.catalog.close()
	}
	if s.cluster != nil {
		s.cluster.Close()
	}
	return err
}

func loadTLS(config *Config) (*tls.Config, error) {
	switch {
	case config.TLSCert == "" && config.TLSKey == "":
		return nil, nil
	case config.TLSCert == "" || config.TLSKey == "":
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(config.TLSCert, config.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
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

// Run serves until ctx ends, and then lets the work under way finish within the grace.
func (s *Server) Run(ctx context.Context) (err error) {
	working, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.running, s.working = ctx, working
	var queue sync.WaitGroup
	if s.queue != nil {
		queue.Go(func() { s.queue.Serve(ctx) })
	}
	server := &http.Server{
		Handler:           s.handler(),
		TLSConfig:         s.tls,
		BaseContext:       func(net.Listener) context.Context { return working },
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
	select {
	case err = <-failed:
		cancel()
	case <-ctx.Done():
	}
	s.config.Logger.Info("shutting down", "sessions", len(s.sessions), "writes", len(s.writes))
	if s.locks != nil {
		s.locks.Close()
	}
	defer time.AfterFunc(s.config.Grace, func() { stop(errShutdown) }).Stop()
	if server.Shutdown(working) != nil {
		_ = server.Close() // the grace is over
	}
	s.handlers.Lock()
	queue.Wait()
	return errors.Join(err, s.closeData())
}

// slots limit how many of something are under way.
type slots chan struct{}

func (s slots) take() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) release() { <-s }
