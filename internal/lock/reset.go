package lock

import (
	"slices"
	"time"
)

// raiseEpoch starts an epoch that no coordinator of this lock has used. It reports
// false when there is none left. The lock then stays frozen, because a fence must
// never wrap round.
func (c *Coordinator) raiseEpoch() bool {
	if c.epoch >= maxEpoch {
		c.exhausted = true
		return false
	}
	c.epoch++
	if c.epoch > c.record.Epoch && c.rules.has(saveEpochs) {
		c.save(Record{Epoch: min(c.record.Epoch+c.epochBlock, maxEpoch), Lease: c.record.Lease})
	}
	return true
}

// reset raises the epoch and freezes every member that takes part. It does nothing during a
// freeze, as that epoch has no token or packet to lose.
func (c *Coordinator) reset(now time.Duration) {
	if c.frozen || c.taking == 0 {
		return
	}
	c.frozen = true
	raised := c.raiseEpoch()
	if !raised {
		return
	}
	c.reportsAwaited = c.taking
	c.patienceEnds = now + c.patience
	c.wakeBy(c.patienceEnds)
	for _, member := range c.members {
		if member.leftOut {
			continue
		}
		member.reported = false
		member.state = Idle
		c.sendFreeze(member)
	}
}

// receiveReport takes a member's answer to a Freeze.
func (c *Coordinator) receiveReport(now time.Duration, member *memberEntry, in message) {
	if member.leftOut && c.rules.has(takeBack) {
		// The answer is too late for its reset, but it shows that the member lives.
		c.takeIn(member)
		if !c.frozen {
			c.sendInstall(member, c.root)
		}
	}
	if member.leftOut || member.reported || in.epoch != c.epoch {
		return
	}
	member.reported = true
	member.waitingSince = now - in.duration()
	if in.has(flagInside) {
		member.state = Inside
	} else if in.has(flagWaiting) {
		member.state = Waiting
	}
	if member.state == Inside && c.rules.has(insideShowsToken) {
		c.tokenSentTo = nil
	}
	c.reportsAwaited--
	c.installIfReady(now)
}

// leaveOutIfFrozen is for a member whose link breaks during a reset. If it has died since
// its report, the new token must not go to it.
func (c *Coordinator) leaveOutIfFrozen(now time.Duration, member *memberEntry) {
	if member.state == Inside && c.rules.has(keepInsideIn) {
		return
	}
	if member.reported && c.rules.has(leaveOutUnlinked) {
		c.leaveOut(now, member)
		c.installIfReady(now)
	}
}

// installIfReady ends a freeze once the old token is surely gone, and leaves out the members
// that are still silent.
func (c *Coordinator) installIfReady(now time.Duration) {
	if !c.frozen || c.exhausted || c.mustWait(now) {
		return
	}
	c.frozen = false
	for _, member := range c.members {
		if !member.reported {
			c.leaveOut(now, member)
		}
	}
	if c.taking == 0 {
		return // The next member to take part starts an epoch.
	}
	c.giveToken(c.chooseRoot())
	for _, member := range c.members {
		if !member.leftOut || !c.rules.has(withholdInstall) {
			c.sendInstall(member, c.root)
		}
	}
}

// mustWait reports whether a reset still waits for a report.
func (c *Coordinator) mustWait(now time.Duration) bool {
	if c.reportsAwaited == 0 {
		return false
	}
	if now < c.patienceEnds || !c.rules.has(leaveOutSilent) {
		return true
	}
	holdsUp := func(member *memberEntry) bool {
		return !member.reported && !member.leftOut && c.mayHaveToken(member)
	}
	return c.rules.has(awaitTokenHolder) && slices.ContainsFunc(c.members, holdsUp)
}

// chooseRoot returns who gets the new token. A member that is inside must have it.
// Otherwise the oldest waiter does, so that resets cannot starve anyone by
// shuffling the queue.
func (c *Coordinator) chooseRoot() *memberEntry {
	var root *memberEntry
	for _, member := range c.members {
		if member.leftOut {
			continue
		}
		if member.state == Inside && c.rules.has(rootIsInside) {
			return member
		}
		if root == nil {
			root = member
		}
		older := root.state != Waiting || member.waitingSince < root.waitingSince
		if member.state == Waiting && older && c.rules.has(rootIsOldest) {
			root = member
		}
	}
	return root
}

func (c *Coordinator) sendFreeze(member *memberEntry) {
	c.send(message{kind: Freeze, to: uint64(member.id), epoch: c.epoch})
}

func (c *Coordinator) sendInstall(member *memberEntry, root ID) {
	c.send(message{kind: Install, to: uint64(member.id), epoch: c.epoch, member: uint64(root)})
}
