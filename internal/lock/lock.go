// Package lock makes a lock that survives failures out of package mutex.
//
// Members pass the token among themselves. A Coordinator decides who is a
// member, and relays for those that have no direct link; it never grants the
// lock. The tree is never repaired, only reset: the coordinator raises the
// epoch, freezes every member, and installs a new star. It waits for a silent
// member only if that member may have the token.
//
// No two members hold the lock with time left on their leases, and every grant
// has a higher fence than all before it. That holds however packets are delayed,
// reordered or lost, provided that clocks' rates differ by under 5%. Every waiter
// is served once the network heals, provided that losses are reported to Lost.
// A driver never sends a packet twice.
//
// Both machines are pure, and neither is safe for concurrent use. A driver
// hands in the time with each call, sends the packets that come back, and
// calls Tick when Wake says so. Every decision about a lease is made here, so
// that the native driver and the browser's cannot differ; see Timing.
package lock

import (
	"time"

	"github.com/setmeet/setmeet/mutex"
)

// An ID names one membership. It is not zero, and its coordinator never gives it
// out again. Small ones make short packets.
type ID = mutex.ID

// These limits apply to every lock.
const (
	MaxMembers = 4096
	MinTTL     = 10 * time.Millisecond
	MaxTTL     = 24 * time.Hour
)

// Never is the time to wake a machine that has nothing to do.
const Never time.Duration = 1<<63 - 1

// A Time is a reading of two clocks, each from any fixed origin. A lease ends
// when either says so: the monotonic clock may stand still while the machine
// sleeps, and the wall clock may be set back.
type Time struct{ Mono, Wall time.Duration }

// A Fence is an epoch in its high 40 bits, and a count of entries in the rest.
// A resource refuses one below the highest that it has accepted. It must not
// compare it with the current epoch, because a holder outlives resets.
type Fence uint64

// Epoch returns the epoch in which the fence was given. It is zero for a number that no lock gives.
func (f Fence) Epoch() uint64 {
	if f&maxCounter == 0 {
		return 0
	}
	return uint64(f >> counterBits)
}

const (
	counterBits = 24
	maxCounter  = 1<<counterBits - 1
	maxEpoch    = 1<<(64-counterBits) - 1
)

// A Reason says why a membership ended.
type Reason uint8

// These are the reasons. All but the first two come from the coordinator, in an End packet.
const (
	Left       Reason = iota + 1 // The member called Leave, or was idle for too long.
	Lapsed                       // No renewal was confirmed in time, or the lease was revoked.
	Unknown                      // The coordinator has expired the member, or has restarted.
	Restarting                   // Leases from before a restart may still run; see Member.RetryAfter.
	Full                         // The lock has all the members that it may have.
	TooLong                      // The coordinator gives no lease that long.
)
