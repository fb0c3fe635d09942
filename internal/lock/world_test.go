package lock

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const ms = time.Millisecond

// A weather is a family of runs.
type weather int

const (
	stormy  weather = iota // every fault, and then none
	calm                   // only single renewals are lost: no lease may lapse, and a try is answered promptly
	severed                // no packet ever passes between members, so only resets can serve them
	haunted                // a member with an hour's lease is killed while it lacks the token, and must hold up no one
)

type event struct {
	at time.Duration
	do func()
}

type agenda []event

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].at < a[j].at }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(e any)        { *a = append(*a, e.(event)) }
func (a *agenda) Pop() any {
	e := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return e
}

// A flaw is a broken rule of the machines, or of their driver.
type flaw struct {
	broken         ruleSet
	closeIsRelease bool
}

// A world is one seeded run: a server, some processes and the network between
// them. It sees the machines only as a driver does, through encoded packets.
type world struct {
	*rand.Rand
	flaw    flaw
	weather weather
	now     time.Duration
	agenda  agenda
	heals   time.Duration

	loss, late  float64 // shares of packets
	direct      float64 // the share of processes that take direct links
	patience    time.Duration
	counterFull uint64

	server     *Coordinator // nil while it is down
	serverRate float64
	serverWake time.Duration
	disk       Record

	processes []*process
	owners    []*process // by ID

	ghost   ID   // the member that haunts, once it is dead
	excused bool // a direct link has since taken the token to it

	fence     Fence
	grants    int
	violation string
}

func (w *world) fail(format string, args ...any) {
	if w.violation == "" {
		w.violation = fmt.Sprintf(format, args...) + fmt.Sprintf(" at %v", w.now)
	}
}

func (w *world) after(d time.Duration, do func()) { heap.Push(&w.agenda, event{w.now + d, do}) }

func (w *world) upTo(d time.Duration) time.Duration { return 1 + time.Duration(w.Int64N(int64(d))) }

func (w *world) chance(p float64) bool { return w.Float64() < p }

func pick[T any](w *world, options ...T) T { return options[w.IntN(len(options))] }

func (w *world) faulty() bool { return w.weather == stormy && w.now < w.heals }

func (w *world) rate() float64 { return pick(w, 0.976, 1, 1.024) }

func scale(d time.Duration, by float64) time.Duration { return time.Duration(float64(d) * by) }

// simulate returns the finished world, with the first violation in it if there was one.
func simulate(seed uint64, f flaw) *world {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), flaw: f, heals: 8 * time.Second, owners: []*process{nil}}
	w.weather = pick(w, stormy, stormy, stormy, stormy, stormy, stormy, calm, severed, haunted)
	w.loss, w.late, w.direct = pick(w, 0, 0.01, 0.1), pick(w, 0, 0.02, 0.2), pick(w, 0, 0.5, 1)
	w.counterFull, w.serverRate = pick[uint64](w, 3, maxCounter), w.rate()
	w.patience = pick(w, 20*ms, 200*ms)
	if w.weather == stormy {
		w.patience = pick(w, 0, 2*ms, w.patience) // Living members are then left out too.
	}
	w.startServer()
	for range 2 + w.IntN(5) {
		w.spawn()
	}
	if w.weather == stormy {
		for range w.IntN(12) {
			w.after(w.upTo(w.heals), w.fault)
		}
	}
	if w.weather == haunted {
		w.processes[0].ttl = time.Hour
		duringReset := w.chance(0.3)
		w.after(w.upTo(w.heals/2), func() { w.haunt(duringReset) })
	}
	// Time enough for the last faults and leases to end, and for a turn each.
	for end := w.heals + 30*time.Second; w.violation == "" && !w.excused && len(w.agenda) > 0 && w.now < end; {
		e := heap.Pop(&w.agenda).(event)
		w.now = e.at
		e.do()
		if w.now > w.heals+3*time.Second && w.finished() {
			return w
		}
	}
	if w.excused {
		return w
	}
	for _, p := range w.processes {
		if p.busy {
			w.fail("stall: process %d is never served", p.name)
		}
	}
	if !w.finished() {
		w.fail("linger: an idle member never leaves")
	}
	return w
}

func (w *world) finished() bool {
	for _, p := range w.processes {
		if p.busy || p.member != nil && p.idle > 0 {
			return false
		}
	}
	return true
}

// haunt kills the first process for good, as soon as it surely lacks the token. That is
// while another has it, or else after its report in a reset.
func (w *world) haunt(duringReset bool) {
	p := w.processes[0]
	entry := w.server.byID[p.id]
	lacksToken := slices.ContainsFunc(w.processes[1:], func(other *process) bool {
		return other.member != nil && other.member.Status().Token && other.member.Status().Epoch == w.server.Epoch()
	})
	if duringReset {
		lacksToken = entry != nil && w.server.frozen && entry.reported && entry.state != Inside
	}
	if entry != nil && lacksToken {
		w.ghost = p.id
		p.member = nil
		p.busy = false
		p.turn++
		w.linkBroke(w.server, p.id)
		return
	}
	if duringReset && !w.server.frozen && w.chance(0.1) {
		w.linkBroke(w.server, w.processes[1].id)
	}
	if w.now < w.heals {
		w.after(w.upTo(5*ms), func() { w.haunt(duringReset) })
	}
}

func (w *world) fault() {
	p, length := pick(w, w.processes...), w.upTo(3*time.Second)
	if w.chance(0.5) { // the holder is the one that matters
		for _, other := range w.processes {
			if other.member != nil && other.member.Status().Token {
				p = other
			}
		}
	}
	// The server may notice that the link has broken, or think that it has.
	if server, id := w.server, p.id; server != nil && w.chance(0.5) {
		w.after(w.upTo(50*ms), func() { w.linkBroke(server, id) })
	}
	switch w.IntN(9) {
	case 0:
		p.crash()
	case 1:
		p.pause(length, false)
	case 2:
		p.pause(length, true)
	case 3:
		p.cut(length)
		p.setWallClock(-w.upTo(2 * time.Second))
	case 4:
		p.setWallClock(w.upTo(time.Second))
	case 5, 6:
		p.cut(length)
	case 7:
		w.spawn()
	case 8:
		if w.server != nil {
			w.server = nil
			w.after(w.upTo(300*ms), w.startServer)
		}
	}
}

func (w *world) serverTime() time.Duration { return scale(w.now, w.serverRate) }

func (w *world) startServer() {
	w.server, w.serverWake = NewCoordinator(w.serverTime(), w.disk, CoordinatorConfig{}), Never
	w.server.rules = allRules &^ w.flaw.broken
	w.server.epochBlock = 3
	w.server.patience = w.patience
	w.obey(Orders{})
}

// obey is the server's driver.
func (w *world) obey(orders Orders) {
	server := w.server
	if orders.Save != nil {
		if w.faulty() && w.chance(0.02) { // it dies before the write
			w.server = nil
			w.after(w.upTo(300*ms), w.startServer)
			return
		}
		w.disk = *orders.Save
	}
	for _, packet := range orders.Send {
		p := w.owners[packet.To]
		if !w.dropped(packet, p, p) {
			w.after(w.delay(), func() { p.receive(packet, (*Member).Receive) })
		} else if packet.Kind.AmongMembers() {
			w.after(w.upTo(50*ms), func() { w.linkBroke(server, packet.To) })
		}
	}
	if wake := server.Wake(); wake < w.serverWake {
		w.serverWake = wake
		w.after(max(0, scale(wake-w.serverTime(), 1/w.serverRate))+time.Microsecond, func() {
			if w.server == server && w.serverWake == wake {
				w.serverWake = Never
				w.obey(server.Tick(w.serverTime()))
			}
		})
	}
}

func (w *world) linkBroke(server *Coordinator, id ID) {
	switch {
	case w.server != server || id == 0:
	case w.flaw.closeIsRelease:
		w.toServer(id, (&message{kind: Leave}).packet())
	default:
		w.obey(server.Lost(w.serverTime(), id))
	}
}

func (w *world) toServer(from ID, packet Packet) {
	if w.server == nil || from == w.ghost { // Nothing follows the end of a link.
		return
	}
	orders, err := w.server.Receive(w.serverTime(), from, packet.Data)
	if err != nil {
		w.fail("malformed: %v", err)
	}
	if !w.owners[from].direct {
		w.server.RelayOnly(from)
	}
	w.obey(orders)
}

// carry takes a member's packet. As with sockets, only the sender hears of a
// loss, and later. The loss of a packet to or from the coordinator is silent.
func (w *world) carry(p *process, packet Packet) {
	id, member, to := p.id, p.member, p
	direct := packet.To != 0 && p.direct && w.owners[packet.To].direct && w.chance(0.8)
	if direct {
		to = w.owners[packet.To]
		w.excused = w.excused || packet.Kind == Token && packet.To == w.ghost
	}
	switch {
	case w.weather == calm && packet.Kind == Renew && p.renewals%4 == 1:
	case w.dropped(packet, p, to):
		if packet.To != 0 {
			p.later(w.upTo(50*ms), func() {
				if p.member == member {
					p.follow(member.Lost(p.time()))
				}
			})
		}
	case direct:
		w.after(w.delay(), func() { to.receive(packet, (*Member).ReceiveDirect) })
	default:
		w.after(w.delay(), func() { w.toServer(id, packet) })
	}
	if packet.Kind == Renew {
		p.renewals++
	}
}

func (w *world) dropped(packet Packet, a, b *process) bool {
	return w.weather == severed && packet.Kind.AmongMembers() || w.now < max(a.cutUntil, b.cutUntil) || w.faulty() && w.chance(w.loss)
}

// Each packet has a delay of its own, so they overtake each other.
func (w *world) delay() time.Duration {
	if w.faulty() && w.chance(w.late) {
		return w.upTo(pick(w, 50*ms, 400*ms, 2*time.Second))
	}
	return w.upTo(4 * ms)
}
