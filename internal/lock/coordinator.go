package lock

import (
	"cmp"
	"slices"
	"time"
)

// A Record is all that a coordinator keeps on disk. A new lock's is zero. It must
// outlive the lock's members, or fences would start again from the bottom.
type Record struct {
	Epoch uint64        // no higher one has been used
	Lease time.Duration // no longer one may be running
}

// keepMax is how long a Record's lease outlasts the last member that had it.
const keepMax = 2 * time.Second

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
	Send []Packet // valid until the next call; after an End, the member's link may be closed
}

// A seat is the coordinator's view of a member.
type seat struct {
	id           ID
	ttl, expires time.Duration
	reported     bool // in this freeze, as are the next two
	state        State
	since        time.Duration
}

// A Coordinator keeps one lock's members and epoch. Its times are monotonic: a
// clock that stands still only makes it wait longer.
type Coordinator struct {
	config CoordinatorConfig
	record Record
	opens  time.Duration // when every lease from before the start has run out
	keep   time.Duration // until when record.Lease stays, though no member needs it
	wake   time.Duration

	seats []*seat // in order of joining
	byID  map[ID]*seat

	epoch   uint64
	frozen  bool
	awaited int // reports
	root    ID

	orders     Orders
	epochBlock uint64
	rules      ruleSet
}

// NewCoordinator starts a lock from its record, with no members.
func NewCoordinator(now time.Duration, saved Record, config CoordinatorConfig) *Coordinator {
	config.MaxMembers, config.MaxTTL = min(cmp.Or(config.MaxMembers, MaxMembers), MaxMembers), cmp.Or(config.MaxTTL, MaxTTL)
	opens := now + saved.Lease
	return &Coordinator{
		config: config, record: saved, opens: opens, keep: opens, wake: opens,
		byID: map[ID]*seat{}, epoch: saved.Epoch, epochBlock: 1024, rules: allRules,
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
	c.begin()
	switch s := c.byID[from]; {
	case s == nil:
		c.fromStranger(now, from, in)
	case in.kind.AmongMembers():
		// A member that is gone has caused a reset, so dropping its packets needs no other.
		if in.epoch == c.epoch && c.byID[ID(in.to)] != nil {
			c.send(in)
		}
	case in.kind == Report:
		c.report(now, s, in)
	case in.kind == Leave:
		c.remove(now, func(other *seat) bool { return other == s }, resetOnLeave)
	default:
		c.renew(now, s, in)
	}
	return c.orders, nil
}

// Lost says that a relayed packet may not arrive. Call it whenever a member's
// link breaks, or a packet finds no link. The member keeps its lease, and the
// lock if it has it.
func (c *Coordinator) Lost() Orders {
	if c.begin(); c.rules.has(resetOnRelayLoss) {
		c.reset()
	}
	return c.orders
}

// Tick expires leases. Calling it early does no harm.
func (c *Coordinator) Tick(now time.Duration) Orders {
	c.begin()
	c.remove(now, func(s *seat) bool {
		if now >= s.expires {
			c.end(s.id, Unknown, 0)
		}
		return now >= s.expires
	}, resetOnExpiry)
	var longest time.Duration
	c.wake = Never
	for _, s := range c.seats {
		c.wake, longest = min(c.wake, s.expires), max(longest, s.ttl)
	}
	// Shortening the record spares the next restart a wait. It is put off so
	// that members who come and go do not each cost a write.
	if longest < c.record.Lease {
		if now >= c.keep {
			c.save(Record{c.record.Epoch, longest})
		} else {
			c.wake = min(c.wake, c.keep)
		}
	}
	return c.orders
}

// Wake returns the time of the next Tick. Any other call may move it. At Never
// the lock is unused, and the driver may forget all but its Record.
func (c *Coordinator) Wake() time.Duration { return c.wake }

// CoordinatorStatus is what the coordinator knows, which is not who has the token.
type CoordinatorStatus struct {
	Epoch   uint64
	Frozen  bool
	Opens   time.Duration // no one is admitted before
	Members []ID          // in order of joining
}

// Epoch returns the present one.
func (c *Coordinator) Epoch() uint64 { return c.epoch }

// Has reports whether id is a member.
func (c *Coordinator) Has(id ID) bool { return c.byID[id] != nil }

// Status returns the view as of the last call.
func (c *Coordinator) Status() CoordinatorStatus {
	status := CoordinatorStatus{Epoch: c.epoch, Frozen: c.frozen, Opens: c.opens}
	for _, s := range c.seats {
		status.Members = append(status.Members, s.id)
	}
	return status
}

func (c *Coordinator) fromStranger(now time.Duration, from ID, in message) {
	switch {
	case in.kind == Renew && !c.rules.has(refuseStrangers):
		c.send(message{kind: Lease, to: uint64(from), serial: in.serial})
	case in.kind == Renew:
		c.end(from, Unknown, 0)
	case in.kind != Join:
	case in.duration() > c.config.MaxTTL:
		c.end(from, TooLong, 0)
	case now < c.opens && c.rules.has(waitAfterRestart):
		c.end(from, Restarting, c.opens-now)
	case len(c.seats) >= c.config.MaxMembers:
		c.end(from, Full, 0)
	default:
		c.admit(now, from, in)
	}
}

// A joiner has no token and no pointers, so it needs no reset, and holds none up.
func (c *Coordinator) admit(now time.Duration, id ID, in message) {
	s := &seat{id: id, ttl: in.duration(), reported: true}
	c.seats, c.byID[id], c.wake = append(c.seats, s), s, min(c.wake, now+s.ttl)
	if s.ttl > c.record.Lease && c.rules.has(saveLeases) {
		c.save(Record{c.record.Epoch, s.ttl})
	}
	if len(c.seats) == 1 {
		c.root, c.frozen = id, !c.raise()
	}
	c.renew(now, s, in)
}

// renew extends a lease, and repeats whatever the member has missed.
func (c *Coordinator) renew(now time.Duration, s *seat, in message) {
	s.expires = now + s.ttl
	c.send(message{kind: Lease, to: uint64(s.id), serial: in.serial})
	switch {
	case c.frozen:
		if !s.reported && c.rules.has(repeatFreeze) {
			c.send(message{kind: Freeze, to: uint64(s.id), epoch: c.epoch})
		}
	case in.kind == Join && !c.rules.has(joinAtRoot):
		c.sendInstall(s, s.id)
	case in.epoch < c.epoch || in.flags&flagFrozen != 0:
		if in.kind == Join || c.rules.has(repeatInstall) {
			c.sendInstall(s, c.root)
		}
	case in.flags&flagReset != 0:
		c.reset()
	}
}

func (c *Coordinator) remove(now time.Duration, gone func(*seat) bool, rule ruleSet) {
	before := len(c.seats)
	c.seats = slices.DeleteFunc(c.seats, func(s *seat) bool {
		if !gone(s) {
			return false
		}
		delete(c.byID, s.id)
		if !s.reported {
			c.awaited--
		}
		if s.ttl == c.record.Lease {
			c.keep = now + min(s.ttl, keepMax)
			c.wake = min(c.wake, c.keep)
		}
		return true
	})
	switch {
	case len(c.seats) == before:
	case len(c.seats) == 0:
		c.frozen = false
	case c.frozen:
		c.installIfReady()
	case c.rules.has(rule):
		c.reset()
	}
}

func (c *Coordinator) begin() { c.orders = Orders{Send: c.orders.Send[:0]} }

func (c *Coordinator) save(record Record) { c.record, c.orders.Save = record, &record }

func (c *Coordinator) end(id ID, why Reason, retryAfter time.Duration) {
	c.send(message{kind: End, to: uint64(id), reason: uint64(why), millis: toMillis(retryAfter)})
}

func (c *Coordinator) send(out message) { c.orders.Send = append(c.orders.Send, out.packet()) }
