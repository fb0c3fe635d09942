package api

import (
	"context"
	"errors"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"golang.org/x/sync/semaphore"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/lock/lockserver"
	"github.com/setmeet/setmeet/internal/server/cluster"
)

var errShutdown = errors.New("the server is shutting down")

// A Handler is the service, for another server to mount. It also works under a path prefix
// that http.StripPrefix removes, and needs no setting for that.
//
// Middleware that wraps the http.ResponseWriter must give its wrapper an Unwrap method, as
// http.ResponseController describes. WebSockets and time limits depend on it.
type Handler struct {
	server *Server
	// routes answers every request, and compressing is the same with its answers compressed.
	routes, compressing http.Handler

	// Every request holds this for reading, so that Close can wait for them all. An
	// http.Server cannot do that, because it loses sight of WebSockets.
	requests sync.RWMutex
	// background is the queue of benchmarks, and the store's upkeep.
	background sync.WaitGroup

	// These end the server's contexts of the same names.
	endRunning context.CancelFunc
	endWorking context.CancelCauseFunc

	shutdownOnce, closeOnce sync.Once
	graceTimer              *time.Timer
	closeErr                error
}

// NewHandler checks the configuration and opens the sets. The context bounds only that work,
// and the Handler lasts until Close. Config.Listen, TLSCert and TLSKey are not used.
//
// Without a Token, a ReadToken or Public, the Handler refuses every request that does not
// come from this machine to a loopback name, wherever its server listens.
func NewHandler(ctx context.Context, config Config) (*Handler, error) {
	config = config.withDefaults()
	if err := config.checkLimits(); err != nil {
		return nil, err
	}
	guard, err := newGuard(&config, config.isUnguarded())
	if err != nil {
		return nil, err
	}
	guard.localClientsOnly = config.isUnguarded()
	return newHandler(ctx, config, guard)
}

func newHandler(ctx context.Context, config Config, guard *guard) (*Handler, error) {
	s := &Server{
		config:    config,
		guard:     guard,
		sessions:  newBudget("sessions and downloads", &config),
		writes:    make(slots, config.MaxSessions),
		watchers:  newBudget("streams of events", &config),
		lockLinks: make(slots, lockLinksMax),
		demoLinks: make(slots, demoLinksMax),
		changes:   semaphore.NewWeighted(2 * changeMax),
	}
	if err := s.openData(ctx); err != nil {
		return nil, errors.Join(err, s.closeData())
	}
	s.metrics = newMetrics(s)

	h := &Handler{server: s, routes: s.newRouter()}
	h.compressing = gzhttp.GzipHandler(h.routes)
	s.running, h.endRunning = context.WithCancel(context.Background())
	s.working, h.endWorking = context.WithCancelCause(context.Background())
	if s.catalog.store != nil {
		h.background.Go(func() { s.queue.Serve(s.running) })
		h.background.Go(func() { s.catalog.store.Maintain(s.running, config.Logger) })
	}
	return h, nil
}

// openData opens the sets, the locks and the runs, either in a directory or in a cluster.
func (s *Server) openData(ctx context.Context) (err error) {
	config := &s.config
	if config.NATS.URL != "" {
		if s.cluster, err = cluster.Connect(ctx, cluster.Config(config.NATS), config.Logger); err != nil {
			return err
		}
	} else if config.NATS != (Config{}).withDefaults().NATS {
		return failure.New(failure.BadOption, "there is no cluster to set up").Advise("the settings for NATS need {nats}")
	}
	if err := s.openRelay(); err != nil {
		return err
	}
	if s.catalog, err = openCatalog(ctx, config, s.cluster); err != nil {
		return err
	}
	if s.catalog.store == nil {
		return nil
	}
	if s.cluster != nil {
		s.locks = lockserver.NewReplica(s.cluster, config.Logger)
	} else {
		s.locks = lockserver.NewHub(s.catalog.store, config.Logger)
	}
	return s.openRuns()
}

// closeData closes as much as openData has opened.
func (s *Server) closeData() (err error) {
	if s.catalog != nil {
		err = s.catalog.close()
	}
	if s.cluster != nil {
		s.cluster.Close()
	}
	return err
}

// ServeHTTP answers a request. Once Close has been called, the answer is a 503.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !h.requests.TryRLock() {
		problem(http.StatusServiceUnavailable, "%v", errShutdown).write(w)
		return
	}
	defer h.requests.RUnlock()

	prefix := mountPrefix(r)
	if r.URL.Path == "" && !strings.HasSuffix(sentPath(r), "/") {
		// The pages' links are relative, so they hold only below the prefix.
		http.Redirect(w, r, prefix+"/", http.StatusTemporaryRedirect)
		return
	}

	// The request ends when its client leaves, or when the grace of a shutdown is over.
	s := h.server
	ctx, cancel := context.WithCancelCause(withPrefix(r.Context(), prefix))
	defer cancel(nil)
	stop := context.AfterFunc(s.working, func() { cancel(errShutdown) })
	defer stop()
	r = r.Clone(ctx)
	r.URL.Path = withLeadingSlash(r.URL.Path)
	if r.URL.RawPath != "" {
		r.URL.RawPath = withLeadingSlash(r.URL.RawPath)
	}

	if isHandshake(r) {
		h.routes.ServeHTTP(w, r) // A WebSocket has time limits of its own.
		return
	}
	normalize(r)
	routes := h.compressing
	if !r.ProtoAtLeast(1, 1) {
		routes = withLength(h.routes)
	}
	allowed := s.working
	if isDownload(r) && s.config.MaxTime > 0 {
		var release context.CancelFunc
		allowed, release = context.WithTimeout(s.working, s.config.MaxTime)
		defer release()
	}
	serveWithIdleLimit(allowed, routes, s.config.Timeout, w, r)
}

// isDownload reports whether a request asks for an answer that a slow reader could drag out.
// A run's events are left out, since they end with the run.
func isDownload(r *http.Request) bool {
	isEvents, _ := path.Match("/v1/runs/*/events", r.URL.Path) // The pattern is well formed.
	return r.Method == http.MethodGet && !isEvents
}

// normalize turns HEAD into GET, whose body net/http then drops, and a bare ?flag into ?flag=true.
func normalize(r *http.Request) {
	if r.Method == http.MethodHead {
		r.Method = http.MethodGet
	}
	parameters := strings.Split(r.URL.RawQuery, "&")
	for i, parameter := range parameters {
		if parameter != "" && !strings.Contains(parameter, "=") {
			parameters[i] += "=true"
		}
	}
	r.URL.RawQuery = strings.Join(parameters, "&")
}

// Close refuses new requests, ends the locks' connections and any benchmark, and gives sessions
// and writes Config.Grace to finish. It then releases the data directory and the cluster.
// It may be called more than once, and before or after the mounting server's own shutdown.
func (h *Handler) Close() error {
	h.closeOnce.Do(func() {
		h.beginShutdown()
		h.requests.Lock() // It stays locked, which is what refuses later requests.
		h.background.Wait()
		h.graceTimer.Stop()
		h.endWorking(errShutdown)
		h.closeErr = h.server.closeData()
	})
	return h.closeErr
}

// beginShutdown stops the work that gets no grace, and starts the grace of the rest.
func (h *Handler) beginShutdown() {
	h.shutdownOnce.Do(func() {
		s := h.server
		s.config.Logger.Info("shutting down", "sessions", s.sessions.inUse(), "writes", len(s.writes))
		h.endRunning()
		if s.locks != nil {
			s.locks.Close()
		}
		h.graceTimer = time.AfterFunc(s.config.Grace, func() { h.endWorking(errShutdown) })
	})
}
