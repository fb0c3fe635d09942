package lock

import "time"

// raise starts an epoch that no coordinator of this lock has used. When there is
// none left the lock stays frozen, because a fence must never wrap round.
func (c *Coordinator) raise() bool {
	if c.epoch >= maxEpoch {
		c.awaited = MaxMembers + 1
		return false
	}
	if c.epoch++; c.epoch > c.record.Epoch && c.rules.has(saveEpochs) {
		c.save(Record{min(c.record.Epoch+c.epochBlock, maxEpoch), c.record.Lease})
	}
	return true
}

// reset does nothing during a freeze, as that epoch has no token or packet to lose.
func (c *Coordinator) reset() {
	if c.frozen || len(c.seats) == 0 {
		return
	}
	if c.frozen = true; !c.raise() {
		return
	}
	c.awaited = len(c.seats)
	for _, s := range c.seats {
		s.reported, s.state = false, Idle
		c.send(message{kind: Freeze, to: uint64(s.id), epoch: c.epoch})
	}
}

func (c *Coordinator) report(now time.Duration, s *seat, in message) {
	if s.reported || in.epoch != c.epoch {
		return
	}
	s.reported, s.since = true, now-in.duration()
	c.awaited--
	if in.flags&flagInside != 0 {
		s.state = Inside
	} else if in.flags&flagWaiting != 0 {
		s.state = Waiting
	}
	c.installIfReady()
}

// Only when every member has reported or expired is the old token surely gone.
func (c *Coordinator) installIfReady() {
	if !c.frozen || c.awaited > 0 && (c.awaited > 1 || c.rules.has(awaitEveryReport)) {
		return
	}
	c.frozen, c.root = false, c.chooseRoot()
	for _, s := range c.seats {
		c.sendInstall(s, c.root)
	}
}

// A member that is inside must have the new token. Otherwise the oldest waiter
// gets it, so that resets cannot starve anyone by shuffling the queue.
func (c *Coordinator) chooseRoot() ID {
	root := c.seats[0]
	for _, s := range c.seats {
		if s.state == Inside && c.rules.has(rootIsInside) {
			return s.id
		}
		if s.state == Waiting && (root.state != Waiting || s.since < root.since) && c.rules.has(rootIsOldest) {
			root = s
		}
	}
	return root.id
}

func (c *Coordinator) sendInstall(s *seat, root ID) {
	c.send(message{kind: Install, to: uint64(s.id), epoch: c.epoch, member: uint64(root)})
}
