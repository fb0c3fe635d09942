package lockserver

import (
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
)

// announceEvery is the least time between two statuses to a lock's watchers.
const announceEvery = 40 * time.Millisecond

// describe returns a lock's status without its members.
func (h *Hub) describe(name string, known lock.CoordinatorStatus) lockproto.LockStatus {
	status := lockproto.LockStatus{Name: name, Epoch: known.Epoch, State: "open", Members: []lockproto.LockMember{}}
	switch {
	case h.now() < known.Opens:
		status.State = "restarting"
	case known.Frozen:
		status.State = "resetting"
	}
	return status
}

func (l *activeLock) status() lockproto.LockStatus {
	known := l.coordinator.Status()
	status := l.hub.describe(l.name, known)
	status.Origin = l.saved.Origin
	for _, id := range known.Members {
		m := l.members[id]
		shown := m.LockMember
		shown.Connected = m.port != nil
		status.Members = append(status.Members, shown)
	}
	for p := range l.ports {
		if p.member == nil && p.away {
			status.Away++
		}
	}
	return status
}

// statusIfLoaded reports false for a lock that is not yet, or no longer, in use. It takes the mutex.
func (l *activeLock) statusIfLoaded() (lockproto.LockStatus, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.forgotten || l.coordinator == nil {
		return lockproto.LockStatus{}, false
	}
	return l.status(), true
}

// announce has the watchers told soon, of all that has changed by then.
func (l *activeLock) announce() {
	if l.watchers == 0 || l.announcing {
		return
	}
	l.announcing = true
	time.AfterFunc(announceEvery, l.tellWatchers)
}

// tellWatchers takes the mutex.
func (l *activeLock) tellWatchers() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.forgotten {
		return
	}
	l.announcing = false
	notice := lockproto.Notice{Lock: new(l.status())}
	for p := range l.ports {
		if p.member == nil {
			p.link.Tell(notice)
		}
	}
}
