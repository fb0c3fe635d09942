package lock

import "time"

// raiseEpoch starts an epoch that no coordinator of this lock has used. It reports
// false when there is none left. The lock then stays frozen, because a fence must
// never wrap round.
func (c *Coordinator) raiseEpoch() bool {
	if c.epoch >= maxEpoch {
		c.reportsAwaited = MaxMembers + 1 // That many can never come.
		return false
	}
	c.epoch++
	if c.epoch > c.record.Epoch && c.rules.has(saveEpochs) {
		c.save(Record{Epoch: min(c.record.Epoch+c.epochBlock, maxEpoch), Lease: c.record.Lease})
	}
	return true
}

// reset raises the epoch and freezes every member. It does nothing during a
// freeze, as that epoch has no token or packet to lose.
func (c *Coordinator) reset() {
	if c.frozen || len(c.members) == 0 {
		return
	}
	c.frozen = true
	raised := c.raiseEpoch()
	if !raised {
		return
	}
	c.reportsAwaited = len(c.members)
	for _, member := range c.members {
		member.reported = false
		member.state = Idle
		c.sendFreeze(member)
	}
}

// receiveReport takes a member's answer to a Freeze.
func (c *Coordinator) receiveReport(now time.Duration, member *memberEntry, in message) {
	if member.reported || in.epoch != c.epoch {
		return
	}
	member.reported = true
	member.waitingSince = now - in.duration()
	if in.has(flagInside) {
		member.state = Inside
	} else if in.has(flagWaiting) {
		member.state = Waiting
	}
	c.reportsAwaited--
	c.installIfReady()
}

// installIfReady ends a freeze once every member has reported or expired. Only
// then is the old token surely gone.
func (c *Coordinator) installIfReady() {
	missingMax := 1
	if c.rules.has(awaitEveryReport) {
		missingMax = 0
	}
	if !c.frozen || c.reportsAwaited > missingMax {
		return
	}
	c.frozen = false
	c.root = c.chooseRoot()
	for _, member := range c.members {
		c.sendInstall(member, c.root)
	}
}

// chooseRoot returns who gets the new token. A member that is inside must have it.
// Otherwise the oldest waiter does, so that resets cannot starve anyone by
// shuffling the queue.
func (c *Coordinator) chooseRoot() ID {
	root := c.members[0]
	for _, member := range c.members {
		if member.state == Inside && c.rules.has(rootIsInside) {
			return member.id
		}
		older := root.state != Waiting || member.waitingSince < root.waitingSince
		if member.state == Waiting && older && c.rules.has(rootIsOldest) {
			root = member
		}
	}
	return root.id
}

func (c *Coordinator) sendFreeze(member *memberEntry) {
	c.send(message{kind: Freeze, to: uint64(member.id), epoch: c.epoch})
}

func (c *Coordinator) sendInstall(member *memberEntry, root ID) {
	c.send(message{kind: Install, to: uint64(member.id), epoch: c.epoch, member: uint64(root)})
}
