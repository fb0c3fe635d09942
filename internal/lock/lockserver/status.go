package lockserver

import (
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
)

const announceEvery = 40 * time.Millisecond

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

func (r *room) status() lockproto.LockStatus {
	known := r.coordinator.Status()
	status := r.hub.describe(r.name, known)
	for _, id := range known.Members {
		member := r.seats[id].LockMember
		member.Connected = r.seats[id].port != nil
		status.Members = append(status.Members, member)
	}
	for p := range r.ports {
		if p.seat == nil && p.away {
			status.Away++
		}
	}
	return status
}

// announce has the watchers told soon, of all that has changed by then.
func (r *room) announce() {
	if r.watchers == 0 || r.announcing {
		return
	}
	r.announcing = true
	time.AfterFunc(announceEvery, func() {
		r.ifOpen(func(r *room) {
			r.announcing = false
			notice := lockproto.Notice{Lock: new(r.status())}
			for p := range r.ports {
				if p.seat == nil {
					p.link.Tell(notice)
				}
			}
		})
	})
}
