package lockserver

import (
	"context"
	"net/http"

	"github.com/setmeet/setmeet/internal/lock/lockproto"
)

// Revoke ends every membership of a lock, and the wait after a restart, so that the lock is
// free at once. A holder that has no link cannot be told, and goes on until its lease runs out.
func (h *Hub) Revoke(_ context.Context, name string) error {
	l, err := h.activate(name)
	if err != nil {
		return err
	}
	defer l.finishChange()
	if h.inCharge != nil && !h.inCharge() {
		return errCutOff
	}
	now := h.now()
	if IsDemo(name) && now < l.coordinator.Status().Opens {
		// They share a record, so to end the wait for one would end it for all.
		return refuse(http.StatusConflict, "the demo locks open together after a restart, within %v", demoLimits.MaxTTL)
	}

	for _, m := range l.byKey {
		m.revoked = true
		if m.port != nil {
			m.port.link.Tell(lockproto.Notice{Revoked: true})
		}
	}
	h.logger.Warn("every membership of a lock is ended on request", "lock", name, "members", len(l.byKey))
	saved := l.carryOut(l.coordinator.EndAll(now))
	if !saved {
		return errCannotSave
	}
	l.announce()
	return nil
}

// Revoke is Hub.Revoke, wherever the lock is. It takes charge of a lock that no replica has.
func (r *Replica) Revoke(ctx context.Context, name string) error {
	inCharge, hub, err := r.claim(ctx, name)
	if err != nil {
		return err
	}
	if hub != nil {
		return hub.Revoke(ctx, name)
	}
	var refusal *Refusal
	if err := r.forwarder.call(ctx, inCharge, "/revoke/"+name, &refusal); err != nil {
		return err
	}
	if refusal != nil {
		return refusal
	}
	return nil
}
