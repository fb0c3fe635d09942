package lock

import "time"

// renewalsKept is how many of the latest renewals a confirmation can still refer to.
const renewalsKept = 32

// A lease is a member's view of its membership. It runs from the sending of a
// renewal, which is before the coordinator starts to time it.
type lease struct {
	ttl    time.Duration
	timing Timing

	start       Time               // start is when the latest confirmed renewal was sent.
	serial      uint64             // serial is the number of the last renewal sent.
	sent        [renewalsKept]Time // sent holds when the latest renewals were sent, by serial.
	nextRenewal time.Duration      // nextRenewal is a monotonic time.
}

// remaining goes by whichever clock gives less. It is negative once the lease has run out.
func (l *lease) remaining(now Time, rules ruleSet) time.Duration {
	var used time.Duration
	if rules.has(watchMonotonic) {
		used = now.Mono - l.start.Mono
	}
	if rules.has(watchWall) {
		used = max(used, now.Wall-l.start.Wall)
	}
	if rules.has(driftMargin) {
		used += l.timing.DriftMargin
	}
	return l.ttl - used
}

// renew notes that a renewal is sent, and returns its serial.
func (l *lease) renew(now Time, rules ruleSet) uint64 {
	l.serial++
	l.sent[l.serial%renewalsKept] = now
	if rules.has(renewOften) {
		l.nextRenewal = now.Mono + l.timing.RenewEvery
	} else {
		l.nextRenewal = now.Mono + 2*l.timing.RenewEvery
	}
	return l.serial
}

// confirm extends the lease. Confirmations may arrive in any order, so it never shortens it.
func (l *lease) confirm(now Time, serial uint64, rules ruleSet) {
	if serial > l.serial || l.serial-serial >= renewalsKept {
		return
	}
	start := now
	if rules.has(leaseFromSending) {
		start = l.sent[serial%renewalsKept]
	}
	if start.Mono >= l.start.Mono {
		l.start = start
	}
}
