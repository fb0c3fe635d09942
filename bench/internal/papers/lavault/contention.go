package lavault

import (
	"container/heap"
	"math/bits"
	"math/rand/v2"

	"github.com/setmeet/setmeet/bench/internal/stats"
	"github.com/setmeet/setmeet/mutex"
)

// A load is section 3's model, with the time inside, σ, as the unit of time.
type load struct {
	N     int     `json:"n"`
	Delay float64 `json:"delta"` // It is the time that every message takes.
	Rate  float64 `json:"rho"`   // It is the rate at which each idle node asks.
}

// A message is a message of either variant.
type message struct {
	mutex.Message
	queue []mutex.ID // Only the second variant's token has one.
}

// A peer is a node of either variant.
type peer interface {
	request() (message, bool)
	receive(message) (message, bool)
	release() (message, bool)
	Inside() bool
}

// A firstVariant is the algorithm as package mutex has it.
type firstVariant struct{ mutex.Node }

func newFirst(self, root mutex.ID) peer { return &firstVariant{mutex.New(self, root)} }

func withoutQueue(m mutex.Message, send bool) (message, bool) { return message{Message: m}, send }

func (p *firstVariant) request() (message, bool) { return withoutQueue(p.Request()) }
func (p *firstVariant) receive(in message) (message, bool) {
	return withoutQueue(p.Receive(in.Message))
}
func (p *firstVariant) release() (message, bool) { return withoutQueue(p.Release()) }

// A timer is a node's next request, or its release if it is inside.
type timer struct {
	at   float64
	node int
}

// timers is a heap, with the earliest first.
type timers []timer

func (t timers) Len() int           { return len(t) }
func (t timers) Less(i, j int) bool { return t[i].at < t[j].at }
func (t timers) Swap(i, j int)      { t[i], t[j] = t[j], t[i] }
func (t *timers) Push(x any)        { *t = append(*t, x.(timer)) }
func (t *timers) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}

// A tally is what entries cost in the steady state.
type tally struct {
	wait           stats.Estimate
	messages, bits float64 // They are the means for one entry.
	largest        int     // It is the bits of the largest message.
}

// A delivery is a message on its way.
type delivery struct {
	message
	at float64
}

// A simulation is section 3's model under way.
type simulation struct {
	load
	random *rand.Rand
	peers  []peer

	now        float64
	deliveries []delivery // They are in order of arrival, since all take the same time.
	timers     timers
	askedAt    []float64 // It has the time of each node's latest request.
}

// simulate runs the model until it has measured so many entries, after a warm-up.
func simulate(random *rand.Rand, l load, entries int, newPeer func(self, root mutex.ID) peer) tally {
	s := &simulation{load: l, random: random, peers: make([]peer, l.N), askedAt: make([]float64, l.N)}
	for node := range s.peers {
		s.peers[node] = newPeer(idOf(node), idOf(0))
		s.scheduleRequest(node)
	}
	var total tally
	waits := make([]float64, 0, entries)
	warmUpLeft := warmUp * l.N
	for len(waits) < entries {
		e := s.step()
		if e.sends {
			s.deliveries = append(s.deliveries, delivery{e.out, s.now + l.Delay})
		}
		if e.sends && warmUpLeft == 0 {
			size := e.out.bits(l.N)
			total.messages += 1 / float64(entries)
			total.bits += float64(size) / float64(entries)
			total.largest = max(total.largest, size)
		}
		entered := !e.wasInside && s.peers[e.node].Inside()
		if !entered {
			continue
		}
		heap.Push(&s.timers, timer{at: s.now + 1, node: e.node})
		if warmUpLeft > 0 {
			warmUpLeft--
		} else {
			waits = append(waits, s.now-s.askedAt[e.node])
		}
	}
	total.wait = batchMean(waits)
	return total
}

func (s *simulation) scheduleRequest(node int) {
	heap.Push(&s.timers, timer{at: s.now + s.random.ExpFloat64()/s.Rate, node: node})
}

// An event is what one node did in one step.
type event struct {
	node      int
	wasInside bool
	out       message // It counts only if sends is set.
	sends     bool
}

// step moves the clock to the next delivery or timer, and lets its node act.
func (s *simulation) step() (e event) {
	if len(s.deliveries) > 0 && (len(s.timers) == 0 || s.deliveries[0].at <= s.timers[0].at) {
		next := s.deliveries[0]
		s.deliveries = s.deliveries[1:]
		s.now = next.at
		e.node = indexOf(next.To)
		e.wasInside = s.peers[e.node].Inside()
		e.out, e.sends = s.peers[e.node].receive(next.message)
		return e
	}
	next := heap.Pop(&s.timers).(timer)
	s.now = next.at
	e.node = next.node
	e.wasInside = s.peers[e.node].Inside()
	if e.wasInside {
		e.out, e.sends = s.peers[e.node].release()
		s.scheduleRequest(e.node)
	} else {
		e.out, e.sends = s.peers[e.node].request()
		s.askedAt[e.node] = s.now
	}
	return e
}

// bits returns a message's size among n nodes: one bit for its kind, and ⌈log₂ n⌉
// for each node that it names.
func (m message) bits(n int) int {
	names := len(m.queue)
	if m.Requester != mutex.None {
		names = 1
	}
	return 1 + bits.Len(uint(n-1))*names
}

// A waitRow is the time from request to entry, beside each formula for it.
type waitRow struct {
	load
	Wait       stats.Estimate `json:"wait"`
	Messages   float64        `json:"messages"`
	Equation10 float64        `json:"equation_10"`
	Theorem31  float64        `json:"theorem_3_1"`
	Light      float64        `json:"light"`
	Saturated  float64        `json:"saturated"`
	Takacs     float64        `json:"takacs,omitempty"` // It applies only without delay.
}

func measureWait(random *rand.Rand, l load, entries int) waitRow {
	t := simulate(random, l, entries, newFirst)
	row := waitRow{
		load:       l,
		Wait:       t.wait,
		Messages:   t.messages,
		Equation10: l.equation10(),
		Theorem31:  l.theorem31(),
		Light:      l.light(),
		Saturated:  l.saturated(),
	}
	if l.Delay == 0 {
		row.Takacs = l.takacs()
	}
	return row
}
