package lock

import "time"

const (
	renewalsPerLease = 4  // so that two in a row may be lost
	marginsPerLease  = 20 // the member gives up a twentieth, for clocks that run at different rates
)

// A lease is a member's view of its membership. It runs from the sending of a
// renewal, which is before the coordinator starts to time it.
type lease struct {
	ttl    time.Duration
	from   Time
	serial uint64   // of the last renewal sent
	sent   [32]Time // the latest renewals, by serial
	due    time.Duration
}

func (l *lease) remaining(now Time, rules ruleSet) time.Duration {
	var used time.Duration
	if rules.has(watchMonotonic) {
		used = now.Mono - l.from.Mono
	}
	if rules.has(watchWall) {
		used = max(used, now.Wall-l.from.Wall)
	}
	if rules.has(driftMargin) {
		used += l.ttl / marginsPerLease
	}
	return l.ttl - used
}

// renew notes that a renewal is sent, and returns its serial.
func (l *lease) renew(now Time, rules ruleSet) uint64 {
	l.serial++
	l.sent[l.serial%uint64(len(l.sent))] = now
	l.due = now.Mono + l.ttl/renewalsPerLease
	if !rules.has(renewOften) {
		l.due += l.ttl / renewalsPerLease
	}
	return l.serial
}

func (l *lease) confirm(now Time, serial uint64, rules ruleSet) {
	if serial > l.serial || l.serial-serial >= uint64(len(l.sent)) {
		return
	}
	sent := l.sent[serial%uint64(len(l.sent))]
	if !rules.has(leaseFromSending) {
		sent = now
	}
	if sent.Mono >= l.from.Mono {
		l.from = sent
	}
}
