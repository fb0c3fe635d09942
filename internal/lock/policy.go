package lock

import "time"

// A Timing holds the times that follow from the length of a lease. Every driver
// takes them from here. As a share of the lease, counted from the sending of the
// last renewal that was confirmed, they fall in this order:
//
//	25%  the next renewal is sent
//	50%  the one after it is due, and a link that is still silent is replaced
//	75%  a holder is warned to get out
//	95%  the lease counts as lost
type Timing struct {
	// RenewEvery is the time between renewals. It allows for renewals that are lost.
	RenewEvery time.Duration
	// SilenceMax is how long the coordinator's link may be silent. Beyond it a
	// renewal has gone unanswered, and there is still time to try another link.
	SilenceMax time.Duration
	// Notice is how much of the lease is left when a holder is warned to get out.
	Notice time.Duration
	// DriftMargin is the part of the lease that a member gives up, because its
	// clock may run slower than the coordinator's.
	DriftMargin time.Duration
	// ClockCheckEvery is how often a holder reads the clocks. One timer for the
	// warning would not do, because timers stand still while the machine sleeps.
	ClockCheckEvery time.Duration
	// ReconnectMax is how long one attempt to replace a broken link may take.
	ReconnectMax time.Duration
	// RetryPauseMin and RetryPauseMax bound the pause after a failed attempt. The
	// driver draws it at random, so that members do not all come back at once.
	RetryPauseMin, RetryPauseMax time.Duration
}

// TimingOf returns the times for a lease of the given length.
func TimingOf(ttl time.Duration) Timing {
	retryPause := min(ttl/32, 250*time.Millisecond)
	return Timing{
		RenewEvery:      ttl / 4,
		SilenceMax:      ttl * 7 / 16,
		Notice:          ttl / 5,
		DriftMargin:     ttl / 20,
		ClockCheckEvery: 100 * time.Millisecond,
		ReconnectMax:    max(ttl/4, time.Second),
		RetryPauseMin:   retryPause,
		RetryPauseMax:   2 * retryPause,
	}
}

// Remaining returns how long a user that is inside may stay without another renewal.
// At zero the lease is lost. It runs on after the coordinator has ended the
// membership, but not after Leave.
func (m *Member) Remaining(now Time) time.Duration {
	if m.ended == Left || m.ended == Lapsed {
		return 0
	}
	return max(0, m.lease.remaining(now, m.rules))
}

// UntilWarning returns the time until a holder must be told to get out. At zero or
// less, a grant that the user has not yet seen must not be used either: the process
// may have been paused since the step that gave it.
func (m *Member) UntilWarning(now Time) time.Duration {
	return m.Remaining(now) - m.lease.timing.Notice
}

// HolderWake returns the monotonic time at which to look at UntilWarning again while
// a user is inside. Unlike Wake, it still applies after the membership has ended.
func (m *Member) HolderWake(now Time) time.Duration {
	return now.Mono + min(m.UntilWarning(now), m.lease.timing.ClockCheckEvery)
}

// LastHeard returns the monotonic time at which the coordinator's link was last
// made or delivered a packet.
func (m *Member) LastHeard() time.Duration { return m.lastHeard }

// Acknowledged reports whether the coordinator has admitted the member, or has told
// it when to come back. If such a membership ends under a waiter, the server was
// working, so the waiter joins again after RejoinAfter. Any other end counts against
// the time for which the waiter bears a failing server.
func (m *Member) Acknowledged() bool { return m.admitted || m.ended == Restarting }

// RetryAfter returns how long the coordinator said to wait, when it was Restarting.
func (m *Member) RetryAfter() time.Duration { return m.retryAfter }

// rejoinPauseMax is the longest that a waiter stays away from a lock that is closed after a restart.
const rejoinPauseMax = 3 * time.Second

// RejoinAfter returns how long a waiter pauses before it joins again. That may be less than
// RetryAfter, because Coordinator.EndAll opens the lock early.
func (m *Member) RejoinAfter() time.Duration { return min(m.retryAfter, rejoinPauseMax) }

// HeldUp reports whether a reset has lasted so long that it must be waiting for a silent
// member that may have the token.
func (m *Member) HeldUp(now Time) bool {
	return m.frozen && now.Mono-m.frozenSince > reportPatience+reportPatience/2
}

// Refusal describes an end that joining again will not cure, and is empty for any
// other. The argument is the length of the lease, as the driver's user would write it.
func (r Reason) Refusal(ttl string) string {
	switch r {
	case Full:
		return "the lock has all the members that it may have"
	case TooLong:
		return "the server gives this lock no lease as long as " + ttl
	default:
		return ""
	}
}

// LeavePacket returns the packet that Member.Leave sends. A page that is closing
// cannot wait for its machine, which runs in a Worker, so it keeps this at hand.
func LeavePacket() Packet {
	leave := message{kind: Leave}
	return leave.packet()
}
