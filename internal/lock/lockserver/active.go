package lockserver

import (
	"crypto/ed25519"
	"crypto/rand"
	"sync"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
)

// An activeLock is a lock in use, and the driver of its Coordinator. The caller of a
// method holds its mutex, unless the method takes it.
type activeLock struct {
	hub    *Hub
	name   string
	limits *limits

	mu           sync.Mutex
	forgotten    bool              // forgotten is set once the hub no longer has this value.
	coordinator  *lock.Coordinator // coordinator is nil until the record has been loaded.
	saved        lock.Record       // saved is what the disk is known to hold.
	timer        *time.Timer
	timerDue     time.Duration
	countedEpoch uint64 // countedEpoch is the latest epoch that was counted as a reset.

	secret  []byte // secret is the seed of the key for direct links.
	lastID  lock.ID
	members map[lock.ID]*member // members holds everyone who has been welcomed.
	byKey   map[string]*member  // byKey holds only those that have been admitted.
	ports   map[*port]bool

	watchers   int
	announcing bool // announcing is set while a status for the watchers is pending.
}

func newActiveLock(h *Hub, name string) *activeLock {
	return &activeLock{hub: h, name: name, limits: limitsOf(name), timerDue: lock.Never, ports: map[*port]bool{}}
}

// load starts the coordinator from the lock's record, unless that has been done.
func (l *activeLock) load() error {
	if l.coordinator != nil {
		return nil
	}
	saved, err := l.hub.recordsOf(l.name).LoadLock(l.name)
	if err != nil {
		return err
	}
	l.saved = saved
	if saved.Origin == "" {
		// A coordinator saves before its first grant, so this is on the disk before any fence has it.
		l.saved.Origin = rand.Text()
	}
	l.startCoordinator(l.hub.soleOwnerSince())
	return nil
}

// startCoordinator makes one with no members, which waits out any lease given before since.
func (l *activeLock) startCoordinator(since time.Duration) {
	l.coordinator = lock.NewCoordinator(since, l.saved, l.limits.CoordinatorConfig)
	l.members = map[lock.ID]*member{}
	l.byKey = map[string]*member{}
	l.secret = make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(l.secret) // It never fails.
}

// finishChange releases the mutex after any change. First it sets the timer, or
// forgets a lock that is no longer in use.
func (l *activeLock) finishChange() {
	defer l.mu.Unlock()
	if l.forgotten {
		return
	}
	wake := l.coordinator.Wake()
	if wake == lock.Never && len(l.ports) == 0 {
		l.forget()
		return
	}
	if wake >= l.timerDue {
		return
	}
	l.timerDue = wake
	if l.timer == nil {
		l.timer = time.AfterFunc(wake-l.hub.now(), l.onTimer)
	} else {
		l.timer.Reset(wake - l.hub.now())
	}
}

// onTimer takes the mutex.
func (l *activeLock) onTimer() {
	l.mu.Lock()
	defer l.finishChange()
	l.timerDue = lock.Never
	if !l.forgotten {
		l.tickIfDue(l.hub.now())
	}
}

func (l *activeLock) tickIfDue(now time.Duration) {
	if now >= l.coordinator.Wake() {
		l.carryOut(l.coordinator.Tick(now))
	}
}

// carryOut does what the coordinator asks. It reports false if the record could not be saved,
// which the members and the log have then been told.
func (l *activeLock) carryOut(orders lock.Orders) bool {
	if orders.Save != nil {
		record := *orders.Save
		record.Origin = l.saved.Origin
		if err := l.hub.recordsOf(l.name).SaveLock(l.name, record); err != nil {
			l.restartAfterFailedSave(err)
			return false
		}
		l.saved = record
	}
	var unlinked []lock.ID
	for _, packet := range orders.Send {
		m := l.members[packet.To]
		linked := m != nil && m.port != nil
		if linked {
			m.port.link.Send(packet.Data)
		}
		switch {
		case packet.Kind.AmongMembers() && linked:
			l.hub.totals.Relayed.Add(1)
		case packet.Kind.AmongMembers():
			unlinked = append(unlinked, packet.To)
		case packet.Kind == lock.End && m != nil && m.revoked:
			l.remove(m)
		case packet.Kind == lock.End && m != nil && m.admitted:
			l.hub.totals.Expiries.Add(1)
			l.hub.logger.Warn("a lock's member has let its lease run out", "lock", l.name, "member", m.ID, "label", m.Label)
			l.remove(m)
		case packet.Kind == lock.Freeze:
			l.countReset()
		case packet.Kind == lock.Install:
			l.announce()
		}
	}
	for _, id := range unlinked {
		l.reportLoss(id)
	}
	return true
}

// reportLoss tells the coordinator that a packet relayed to a member may not have arrived.
func (l *activeLock) reportLoss(id lock.ID) { l.carryOut(l.coordinator.Lost(l.hub.now(), id)) }

// restartAfterFailedSave discards a coordinator that has got ahead of the disk. To
// the members that is a restart of the server.
func (l *activeLock) restartAfterFailedSave(err error) {
	l.hub.logger.Error("a lock's record cannot be saved", "lock", l.name, "error", err)
	l.closePorts(refusalFor(err, errCannotSave))
	l.startCoordinator(l.hub.now())
}

// countReset counts each epoch once, though every member gets a Freeze.
func (l *activeLock) countReset() {
	epoch := l.coordinator.Epoch()
	if epoch == l.countedEpoch {
		return
	}
	l.countedEpoch = epoch
	l.hub.totals.Resets.Add(1)
	l.announce()
}

// close takes the mutex.
func (l *activeLock) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.forgotten {
		return
	}
	l.closePorts(errClosed)
	// With no lease running, the next start need not wait for one. A Tick at the
	// end of time has the coordinator save that.
	if l.coordinator != nil && len(l.byKey) == 0 && l.hub.now() >= l.coordinator.Status().Opens {
		l.carryOut(l.coordinator.Tick(lock.Never))
	}
	l.forget()
}

// forget removes the lock from the hub. Its record stays.
func (l *activeLock) forget() {
	l.forgotten = true
	if l.timer != nil {
		l.timer.Stop()
	}
	l.hub.mu.Lock()
	defer l.hub.mu.Unlock()
	delete(l.hub.active, l.name)
	l.hub.counts[l.limits]--
}
