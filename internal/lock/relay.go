package lock

import "time"

// relay passes a packet on to another member, unless it is of an earlier epoch. A member that
// is gone has caused a reset, so dropping the packets for it needs no other. A token that is
// addressed to its sender is one that the sender hands back.
func (c *Coordinator) relay(now time.Duration, from *memberEntry, in message) {
	to := c.byID[ID(in.to)]
	if in.epoch != c.epoch || to == from {
		to = nil
	}
	if to != nil {
		c.send(in)
	}

	latest := in.epoch == c.tokenEpoch || !c.rules.has(ignoreOldTokens)
	if in.kind == Token && latest && c.rules.has(followRelayedToken) {
		// An epoch has one token, so if this packet stops here then no member has it.
		c.tokenSentTo = to
		c.installIfReady(now)
	}
}

// giveToken notes the root of the present epoch.
func (c *Coordinator) giveToken(root *memberEntry) {
	c.root = root.id
	c.tokenEpoch = c.epoch
	c.tokenSentTo = root
}

// mayHaveToken reports whether the latest token can be with a member, or on its way there.
// The token moves unseen only on direct links, and both ends of one must take them.
func (c *Coordinator) mayHaveToken(member *memberEntry) bool {
	last := c.tokenSentTo
	if last == nil {
		return false
	}
	unseen := !last.relayOnly && !member.relayOnly
	return member == last || (unseen && c.rules.has(suspectDirectLinks))
}
