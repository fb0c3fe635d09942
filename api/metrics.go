package api

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics have no label that a client can choose, and so no set's name.
type metrics struct {
	registry       *prometheus.Registry
	requests       *prometheus.CounterVec
	requestSeconds *prometheus.HistogramVec
	sessions       *prometheus.CounterVec
	sessionBytes   *prometheus.CounterVec
}

// newMetrics uses a registry of its own, so that several Handlers can be in one program.
func newMetrics(s *Server) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	addGauge(add, "setmeet_sets", "Sets being served.", s.catalog.count)
	addGauge(add, "setmeet_sessions_active", "Sessions under way.", s.sessions.inUse)
	addGauge(add, "setmeet_writes_active", "Writes under way.", func() int { return len(s.writes) })
	addGauge(add, "setmeet_rooms_active", "Rooms that are waiting or in use.", s.rooms.inUse)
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

func addGauge(add promauto.Factory, name, help string, value func() int) {
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
}

func addLockMetrics(add promauto.Factory, s *Server) {
	addGauge(add, "setmeet_locks_active", "Locks in use.", func() int { return len(s.locks.InUse()) })
	addGauge(add, "setmeet_lock_members", "Members of all locks.", func() int {
		members := 0
		for _, l := range s.locks.InUse() {
			members += len(l.Members)
		}
		return members
	})
	total := func(name, help string, value *atomic.Int64) {
		add.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(value.Load()) })
	}
	total("setmeet_lock_joins_total", "Members admitted.", &s.locks.Totals().Joins)
	total("setmeet_lock_expiries_total", "Members whose lease ran out.", &s.locks.Totals().Expiries)
	total("setmeet_lock_resets_total", "Resets of a lock's tree.", &s.locks.Totals().Resets)
	total("setmeet_lock_relayed_total", "Messages relayed between members.", &s.locks.Totals().Relayed)
}
