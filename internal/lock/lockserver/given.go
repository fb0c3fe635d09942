package lockserver

import (
	"context"
	"errors"

	"github.com/setmeet/setmeet/internal/lock"
)

// MayHaveGiven reports whether a fence is of an epoch that the lock has reached. No more can be
// known, since members count the entries within an epoch among themselves. It saves nothing.
func (h *Hub) MayHaveGiven(_ context.Context, name string, fence lock.Fence) (bool, error) {
	epoch, err := h.epochOf(name)
	return isOfEpochUpTo(fence, epoch), err
}

func isOfEpochUpTo(fence lock.Fence, epoch uint64) bool {
	return fence.Epoch() != 0 && fence.Epoch() <= epoch
}

// epochOf is the epoch in a lock's Status, without the cost of listing its members.
func (h *Hub) epochOf(name string) (uint64, error) {
	h.mu.Lock()
	l := h.active[name]
	h.mu.Unlock()
	if l != nil {
		if epoch, ok := l.epochIfLoaded(); ok {
			return epoch, nil
		}
	}
	record, err := h.peekRecord(name)
	return record.Epoch, err
}

// epochIfLoaded is like statusIfLoaded. It takes the mutex.
func (l *activeLock) epochIfLoaded() (uint64, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.forgotten || l.coordinator == nil {
		return 0, false
	}
	return l.coordinator.Epoch(), true
}

// MayHaveGiven is Hub.MayHaveGiven, wherever the lock is. An epoch never falls, so it asks only
// about a fence beyond the last epoch that it has heard of.
func (r *Replica) MayHaveGiven(ctx context.Context, name string, fence lock.Fence) (bool, error) {
	r.mu.Lock()
	reached := r.epochs[name]
	r.mu.Unlock()
	if fence.Epoch() <= reached {
		return isOfEpochUpTo(fence, reached), nil
	}

	status, err := r.Status(ctx, name)
	if errors.Is(err, errSilent) || errors.Is(err, errClosed) {
		// A holder outlives the replica in charge, and must be able to write. The record
		// has the epochs that are reserved, which no fence is beyond.
		record, err := termRecords{cluster: r.cluster}.LoadLock(name)
		return isOfEpochUpTo(fence, record.Epoch), err
	}
	if err != nil || status.Epoch == 0 {
		return false, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.epochs[name] = max(r.epochs[name], status.Epoch)
	return isOfEpochUpTo(fence, status.Epoch), nil
}
