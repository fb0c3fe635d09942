package lock

import (
	"cmp"
	"slices"
	"time"
)

// A Record is all that a coordinator keeps on disk. A new lock's is zero. It must
// outlive the lock's members, or fences would start again from the bottom.
type Record struct {
	Epoch uint64        // No epoch above this one has been used.
	Lease time.Duration // No holder can have a lease longer than this.
	// Origin tells this lock from those of the same name on other servers. The driver draws
	// it at random and adds it to each record; a Coordinator ignores it.
	Origin string
}

const (
	// leaseKeptMax is how long a Record's lease outlasts the last member that had it.
	leaseKeptMax = 2 * time.Second
	// epochsPerSave is how many epochs one write reserves, so that a reset seldom waits for the disk.
	epochsPerSave = 1024
	// reportPatience is how long a reset waits for a member that cannot have the token. A living
	// one answers in that time, and so keeps its claim to be the oldest waiter.
	reportPatience = time.Second
)

// CoordinatorConfig limits a lock. Zero stands for the package's limit.
type CoordinatorConfig struct {
	MaxMembers int
	MaxTTL     time.Duration
}

// Orders are what a Coordinator asks of its driver.
type Orders struct {
	// Save, if not nil, must be on disk before these or any later packets are
	// sent. If that fails, discard the coordinator and start one from the disk.
	Save *Record
	// Send holds the packets to send, and is valid until the next call. After an
	// End packet, the member's link may be closed.
	Send []Packet
}

// A memberEntry is the coordinator's view of a member.
type memberEntry struct {
	id      ID
	ttl     time.Duration
	expires time.Duration
	// relayOnly is set if every packet to or from the member passes the coordinator.
	relayOnly bool
	// leftOut is set while the member keeps its lease, but has no part in the epoch. It
	// has no token and can get none, so no reset waits for it.
	leftOut bool

	// These hold the member's answer to the latest Freeze.
	reported     bool
	state        State
	waitingSince time.Duration
}

// A Coordinator keeps one lock's members and epoch. Its times are monotonic: a
// clock that stands still only makes it wait longer.
type Coordinator struct {
	config CoordinatorConfig
	record Record

	opens          time.Duration // opens is when every lease from before the start has run out.
	keepLeaseUntil time.Duration // Until this time record.Lease stays, even if no member needs it.
	wake           time.Duration

	members []*memberEntry // members is in order of joining.
	byID    map[ID]*memberEntry
	taking  int // taking counts the members that take part, which are those not left out.

	epoch          uint64
	frozen         bool // frozen is set from a reset until its epoch is installed.
	reportsAwaited int
	patienceEnds   time.Duration // From this time, a reset waits only for those that may have the token.
	exhausted      bool          // exhausted is set once a reset has found no epoch left.
	root           ID            // root is the member that had the token when the epoch began.

	tokenEpoch uint64 // tokenEpoch is the latest epoch that was installed.
	// tokenSentTo is the last member known to have been sent that epoch's token. It is nil
	// once the token is known to be gone.
	tokenSentTo *memberEntry

	orders     Orders        // orders is the result of the call under way.
	epochBlock uint64        // epochBlock is epochsPerSave, except that the simulator lowers it.
	patience   time.Duration // patience is reportPatience, except that the simulator lowers it.
	rules      ruleSet
}

// NewCoordinator starts a lock from its record, with no members.
func NewCoordinator(now time.Duration, saved Record, config CoordinatorConfig) *Coordinator {
	config.MaxMembers = min(cmp.Or(config.MaxMembers, MaxMembers), MaxMembers)
	config.MaxTTL = cmp.Or(config.MaxTTL, MaxTTL)
	opens := now + saved.Lease
	return &Coordinator{
		config:         config,
		record:         saved,
		opens:          opens,
		keepLeaseUntil: opens,
		wake:           opens,
		byID:           map[ID]*memberEntry{},
		epoch:          saved.Epoch,
		epochBlock:     epochsPerSave,
		patience:       reportPatience,
		rules:          allRules,
	}
}

// Receive takes any packet from a member's link, and relays those for other
// members. The driver vouches for from. After an error nothing has changed.
func (c *Coordinator) Receive(now time.Duration, from ID, data []byte) (Orders, error) {
	var in message
	if err := in.decode(data); err != nil {
		return Orders{}, err
	}
	if in.kind.fromCoordinator() || from == 0 {
		return Orders{}, misdirected()
	}
	c.clearOrders()
	member := c.byID[from]
	switch {
	case member == nil:
		c.fromStranger(now, from, in)
	case in.kind.AmongMembers():
		c.relay(now, member, in)
	case in.kind == Report:
		c.receiveReport(now, member, in)
	case in.kind == Leave:
		c.remove(now, func(other *memberEntry) bool { return other == member }, resetOnLeave)
	default:
		c.renew(now, member, in)
	}
	return c.orders, nil
}

// RelayOnly says that a member has no direct links, and never will. The coordinator then
// knows whether it may have the token. Leaving this unsaid is always safe.
func (c *Coordinator) RelayOnly(id ID) {
	if member := c.byID[id]; member != nil {
		member.relayOnly = true
	}
}

// Lost says that a packet relayed to a member may not arrive. Call it whenever the
// member's link breaks, or a packet finds no link. The member keeps its lease, and the
// lock if it has it.
func (c *Coordinator) Lost(now time.Duration, id ID) Orders {
	c.clearOrders()
	member := c.byID[id]
	switch {
	case member != nil && member.leftOut:
		// Nothing that matters is on its way to or from this member.
	case member != nil && c.frozen:
		c.leaveOutIfFrozen(now, member)
	case c.rules.has(resetOnRelayLoss):
		c.reset(now)
	}
	return c.orders
}

// EndAll ends every membership, and the wait after a restart. It breaks the promise of
// exclusion, because a holder that does not hear of it still trusts its lease. Fences go on rising.
func (c *Coordinator) EndAll(now time.Duration) Orders {
	c.clearOrders()
	for _, member := range c.members {
		c.sendEnd(member.id, Unknown, 0)
	}
	c.remove(now, func(*memberEntry) bool { return true }, resetOnLeave)
	c.opens = min(c.opens, now)
	c.wake = Never
	if c.record.Lease > 0 {
		c.shortenLease(0)
	}
	return c.orders
}

// Tick expires leases, and ends a reset that has waited long enough. Calling it early does no harm.
func (c *Coordinator) Tick(now time.Duration) Orders {
	c.clearOrders()
	expired := func(member *memberEntry) bool { return now >= member.expires }
	for _, member := range c.members {
		if expired(member) {
			c.sendEnd(member.id, Unknown, 0)
		}
	}
	c.remove(now, expired, resetOnExpiry)
	c.installIfReady(now)

	var longest time.Duration
	c.wake = Never
	if c.frozen && now < c.patienceEnds {
		c.wakeBy(c.patienceEnds)
	}
	for _, member := range c.members {
		c.wakeBy(member.expires)
		if !member.leftOut {
			longest = max(longest, member.ttl)
		}
	}
	// Shortening the record spares the next restart a wait. It is put off so
	// that members who come and go do not each cost a write.
	if longest < c.record.Lease {
		if now >= c.keepLeaseUntil {
			c.shortenLease(longest)
		} else {
			c.wakeBy(c.keepLeaseUntil)
		}
	}
	return c.orders
}

// Wake returns the time of the next Tick. Any other call may move it. At Never
// the lock is unused, and the driver may forget all but its Record.
func (c *Coordinator) Wake() time.Duration { return c.wake }

// CoordinatorStatus is what the coordinator knows, which is not who holds the lock.
type CoordinatorStatus struct {
	Epoch   uint64
	Frozen  bool          // Frozen is set during a reset.
	Opens   time.Duration // No one is admitted before this time.
	Members []ID          // Members is in order of joining.
}

// Epoch returns the present epoch.
func (c *Coordinator) Epoch() uint64 { return c.epoch }

// Has reports whether id is a member.
func (c *Coordinator) Has(id ID) bool { return c.byID[id] != nil }

// Status returns the view as of the last call.
func (c *Coordinator) Status() CoordinatorStatus {
	status := CoordinatorStatus{Epoch: c.epoch, Frozen: c.frozen, Opens: c.opens}
	for _, member := range c.members {
		status.Members = append(status.Members, member.id)
	}
	return status
}

// fromStranger answers a Join or a Renew from one who is no member, and ignores the rest.
func (c *Coordinator) fromStranger(now time.Duration, from ID, in message) {
	switch in.kind {
	case Join:
		c.receiveJoin(now, from, in)
	case Renew:
		if c.rules.has(refuseStrangers) {
			c.sendEnd(from, Unknown, 0)
		} else {
			c.send(message{kind: Lease, to: uint64(from), serial: in.serial})
		}
	}
}

func (c *Coordinator) receiveJoin(now time.Duration, from ID, in message) {
	switch {
	case in.duration() > c.config.MaxTTL:
		c.sendEnd(from, TooLong, 0)
	case now < c.opens && c.rules.has(waitAfterRestart):
		c.sendEnd(from, Restarting, c.opens-now)
	case len(c.members) >= c.config.MaxMembers:
		c.sendEnd(from, Full, 0)
	default:
		c.admit(now, from, in)
	}
}

// admit adds a member.
func (c *Coordinator) admit(now time.Duration, id ID, in message) {
	member := &memberEntry{id: id, ttl: in.duration()}
	c.members = append(c.members, member)
	c.byID[id] = member
	c.wakeBy(now + member.ttl)
	c.takeIn(member)
	c.renew(now, member, in)
}

// takeIn gives a part to a joiner, or to a member that was left out. Neither has a token, so
// it needs no reset, and counts as having reported in one that is under way.
func (c *Coordinator) takeIn(member *memberEntry) {
	member.leftOut = false
	member.reported = true
	member.state = Idle
	c.taking++
	if member.ttl > c.record.Lease && c.rules.has(saveLeases) {
		c.save(Record{Epoch: c.record.Epoch, Lease: member.ttl})
	}
	if c.taking == 1 {
		// The first member starts an epoch, and has its token.
		raised := c.raiseEpoch()
		c.frozen = !raised
		c.giveToken(member)
	}
}

// renew extends a lease, and repeats whatever the member has missed.
func (c *Coordinator) renew(now time.Duration, member *memberEntry, in message) {
	member.expires = now + member.ttl
	c.send(message{kind: Lease, to: uint64(member.id), serial: in.serial})
	if member.leftOut && c.rules.has(takeBack) {
		c.takeIn(member)
	}
	switch {
	case member.leftOut:
	case c.frozen:
		if !member.reported && c.rules.has(repeatFreeze) {
			c.sendFreeze(member)
		}
	case in.kind == Join:
		root := member.id
		if c.rules.has(joinAtRoot) {
			root = c.root
		}
		c.sendInstall(member, root)
	case in.epoch < c.epoch || in.has(flagFrozen):
		if c.rules.has(repeatInstall) {
			c.sendInstall(member, c.root)
		}
	case in.has(flagReset):
		c.reset(now)
	}
}

// remove drops the members that are gone. One that took part may have had the token, so
// it then resets the lock, under the given rule.
func (c *Coordinator) remove(now time.Duration, gone func(*memberEntry) bool, resetRule ruleSet) {
	taking := c.taking
	for _, member := range c.members {
		if gone(member) {
			delete(c.byID, member.id)
			c.leaveOut(now, member)
		}
	}
	c.members = slices.DeleteFunc(c.members, gone)
	switch {
	case c.taking == taking:
	case c.frozen:
		c.installIfReady(now)
	case c.rules.has(resetRule):
		c.reset(now)
	}
}

// leaveOut undoes takeIn. The member must be one that cannot be inside.
func (c *Coordinator) leaveOut(now time.Duration, member *memberEntry) {
	if member.leftOut {
		return
	}
	member.leftOut = true
	c.taking--
	if !member.reported {
		c.reportsAwaited--
	}
	if member.ttl == c.record.Lease {
		c.keepLeaseUntil = now + min(member.ttl, leaseKeptMax)
		c.wakeBy(c.keepLeaseUntil)
	}
}

func (c *Coordinator) wakeBy(latest time.Duration) { c.wake = min(c.wake, latest) }

func (c *Coordinator) clearOrders() { c.orders = Orders{Send: c.orders.Send[:0]} }

func (c *Coordinator) save(record Record) {
	c.record = record
	c.orders.Save = &record
}

// shortenLease saves a shorter lease. With none left it also gives back the epochs that were
// reserved, so that the record tells which fences were never given. That costs no write,
// because the next member's lease must be saved anyway.
func (c *Coordinator) shortenLease(longest time.Duration) {
	record := Record{Epoch: c.record.Epoch, Lease: longest}
	if longest == 0 {
		record.Epoch = c.epoch
	}
	c.save(record)
}

func (c *Coordinator) sendEnd(id ID, why Reason, retryAfter time.Duration) {
	c.send(message{kind: End, to: uint64(id), reason: uint64(why), millis: toMillis(retryAfter)})
}

func (c *Coordinator) send(out message) { c.orders.Send = append(c.orders.Send, out.packet()) }
