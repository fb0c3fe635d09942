package transport

import (
	"sync"
	"time"

	"github.com/setmeet/setmeet/internal/wire"
)

// pings is how many follow one another. One would not do, since the first may wait for a login.
const pings = 4

// A probe measures the round trip while the sets are being read. Nothing ever
// waits for it.
type probe struct {
	sync.Mutex
	left   int       // pings still to be answered
	sentAt time.Time // the latest
	least  time.Duration
}

// measure starts the pings. A round trip seen while connecting is the first
// sample, or zero if there was none.
func (l *Link) measure(seen time.Duration) {
	l.probe.Lock()
	defer l.probe.Unlock()
	l.probe.left = pings
	l.probe.sentAt = time.Now()
	l.probe.least = seen
	l.signal(wire.Ping)
}

func (l *Link) receivePong() {
	p := &l.probe
	p.Lock()
	defer p.Unlock()
	if p.left == 0 {
		return
	}
	if took := time.Since(p.sentAt); p.least == 0 || took < p.least {
		p.least = took
	}
	p.left--
	if p.left > 0 {
		p.sentAt = time.Now()
		l.signal(wire.Ping)
	}
}

// RoundTrip returns the shortest round trip so far or, before the first has
// ended, how long that has taken.
func (l *Link) RoundTrip() time.Duration {
	l.probe.Lock()
	defer l.probe.Unlock()
	if l.probe.least == 0 {
		return time.Since(l.probe.sentAt)
	}
	return l.probe.least
}
