package api

import (
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/setmeet/setmeet/internal/server/demosets"
)

// metrics have no label that a client can choose, and so no set's name.
type metrics struct {
	registry       *prometheus.Registry
	requests       *prometheus.CounterVec
	requestSeconds *prometheus.HistogramVec
	sessions       *prometheus.CounterVec
	sessionBytes   *prometheus.CounterVec
}

func newMetrics(s *Server) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	gauge := func(name, help string, value func() int) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge("setmeet_sets", "Sets being served.", func() int { return len(s.catalog.names()) - len(demosets.Sizes) })
	gauge("setmeet_sessions_active", "Sessions under way.", func() int { return len(s.sessions) })
	gauge("setmeet_writes_active", "Writes under way.", func() int { return len(s.writes) })
	if s.locks != nil {
		addLockMetrics(add, s)
	}
	return &metrics{
		registry:     registry,
		requests:     counter("setmeet_http_requests_total", "Requests answered.", "route", "code"),
		sessions:     counter("setmeet_sessions_total", "Sessions ended.", "outcome"),
		sessionBytes: counter("setmeet_session_bytes_total", "Protocol bytes of the sessions that succeeded.", "direction"),
		requestSeconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "setmeet_http_request_duration_seconds", Help: "Time to answer a request, or to run a session.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 10),
		}, []string{"route"}),
	}
}

func addLockMetrics(add promauto.Factory, s *Server) {
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "setmeet_locks_active", Help: "Locks in use."}, func() float64 { return float64(len(s.locks.InUse())) })
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "setmeet_lock_members", Help: "Members of all locks."}, func() (n float64) {
		for _, l := range s.locks.InUse() {
			n += float64(len(l.Members))
		}
		return n
	})
	total := func(name, help string, value *atomic.Int64) {
		add.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(value.Load()) })
	}
	total("setmeet_lock_joins_total", "Members admitted.", &s.locks.Totals().Joins)
	total("setmeet_lock_expiries_total", "Members whose lease ran out.", &s.locks.Totals().Expiries)
	total("setmeet_lock_resets_total", "Resets of a lock's tree.", &s.locks.Totals().Resets)
	total("setmeet_lock_relayed_total", "Messages relayed between members.", &s.locks.Totals().Relayed)
}

// factsKey holds what a handler adds to its line in the log.
const factsKey = "facts"

// observe counts and logs each request. The log has no query and no header, so
// a token cannot reach it.
func (s *Server) observe(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		start, r := time.Now(), c.Request()
		defer func() { // also for an answer that is aborted
			took, status, route := time.Since(start), c.Response().Status, r.Method+" "+c.Path()
			if _, ok := s.guard.needs[route]; !ok {
				route = "other"
			}
			s.metrics.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
			s.metrics.requestSeconds.WithLabelValues(route).Observe(took.Seconds())

			facts, _ := c.Get(factsKey).([]any)
			facts = append([]any{"method", r.Method, "path", r.URL.Path, "status", status, "client", r.RemoteAddr, "took", took}, facts...)
			cause, level := c.Get(causeKey), slog.LevelInfo
			if status == http.StatusNotModified {
				cause = nil
			}
			switch {
			case status >= http.StatusInternalServerError:
				level = slog.LevelError
			case cause != nil:
				level = slog.LevelWarn
			case !strings.HasPrefix(c.Path(), "/v1/"):
				level = slog.LevelDebug
			}
			if cause != nil {
				facts = append(facts, "error", cause)
			}
			s.config.Logger.Log(r.Context(), level, "request", facts...)
		}()
		if err := next(c); err != nil {
			c.Error(err)
		}
		return nil
	}
}
