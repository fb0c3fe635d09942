package lavault

import (
	"math/rand/v2"

	"github.com/setmeet/setmeet/mutex"
)

// A secondVariant is a reconstruction, since the report says only that the token
// carries a queue. A node that wants the lock keeps the requests that reach it.
// On leaving it sends them with the token, and points at the last of them.
type secondVariant struct {
	self, last        mutex.ID
	token, requesting bool
	queue             []mutex.ID
}

func newSecond(self, root mutex.ID) peer {
	return &secondVariant{self: self, last: root, token: self == root}
}

func (p *secondVariant) Inside() bool { return p.token && p.requesting }

func (p *secondVariant) request() (message, bool) {
	p.requesting = true
	return withoutQueue(mutex.Message{To: p.last, Requester: p.self}, !p.token)
}

func (p *secondVariant) receive(in message) (out message, send bool) {
	switch {
	case in.Requester == mutex.None:
		p.token = true
		p.queue = append(in.queue, p.queue...)
	case p.requesting:
		p.queue = append(p.queue, in.Requester)
	case p.token:
		p.token = false
		p.last = in.Requester
		return withoutQueue(mutex.Message{To: in.Requester}, true)
	default:
		in.To = p.last
		p.last = in.Requester
		return in, true
	}
	return message{}, false
}

func (p *secondVariant) release() (out message, send bool) {
	p.requesting = false
	if len(p.queue) == 0 {
		return message{}, false
	}
	out = message{mutex.Message{To: p.queue[0]}, p.queue[1:]}
	p.token = false
	p.last = p.queue[len(p.queue)-1]
	p.queue = nil
	return out, true
}

// A variantRow has the costs of an entry: the first variant's, then the second's.
type variantRow struct {
	load
	Messages [2]float64 `json:"messages"`
	Bits     [2]float64 `json:"bits"`
	Largest  [2]int     `json:"largest_message_bits"`
}

func (r variantRow) ratio() float64 { return r.Messages[1] / r.Messages[0] }

func (r variantRow) offered() float64 { return r.Rate * float64(r.N) }

func compareVariants(random *rand.Rand, l load, entries int) variantRow {
	first := simulate(random, l, entries, newFirst)
	second := simulate(random, l, entries, newSecond)
	return variantRow{
		load:     l,
		Messages: [2]float64{first.messages, second.messages},
		Bits:     [2]float64{first.bits, second.bits},
		Largest:  [2]int{first.largest, second.largest},
	}
}
