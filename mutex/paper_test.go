package mutex

import (
	"math"
	"slices"
	"testing"
)

// A network has nodes 1 to n. It is comparable, so that states can be map keys.
type network [8]Node

func star(n int) (w network) {
	for id := ID(1); id <= ID(n); id++ {
		w[id] = New(id, 1)
	}
	return w
}

func (w *network) deliver(m Message, send bool) (messages int) {
	for ; send; m, send = w[m.To].Receive(m) {
		messages++
	}
	return messages
}

func (w *network) visit(id ID) int { return w.deliver(w[id].Request()) + w.deliver(w[id].Release()) }

func TestSection1RequestReversesItsPath(t *testing.T) {
	w := star(6)
	w[3].last, w[4].last, w[5].last = 2, 3, 4
	if got := w.visit(4); got != 4 {
		t.Errorf("three hops and the token took %d messages", got)
	}
	for id, want := range []ID{1: 4, 2: 4, 3: 4, 4: None, 5: 4, 6: 1} {
		if got := w[id].Last(); got != want {
			t.Errorf("Last of %d is %d, want %d", id, got, want)
		}
	}
	if got := w.visit(4); got != 0 || !w[4].HasToken() {
		t.Errorf("the root paid %d messages", got)
	}
}

// The chances of all trees are followed exactly, so there is no sampling error.
func TestSection2Theorem2MeanIsHarmonic(t *testing.T) {
	harmonic := 0.0
	for n := 2; n <= 5; n++ {
		harmonic += 1 / float64(n-1)
		chances, mean := map[network]float64{star(n): 1}, 0.0
		for range 100 {
			after := map[network]float64{}
			mean = 0
			for before, chance := range chances {
				for id := 1; id <= n; id++ {
					w := before
					mean += float64(w.visit(ID(id))) * chance / float64(n)
					after[w] += chance / float64(n)
				}
			}
			chances = after
		}
		if math.Abs(mean-harmonic) > 1e-6 {
			t.Errorf("%d nodes: mean %v, want %v", n, mean, harmonic)
		}
	}
}

func TestSection2Proposition1WorstCaseIsN(t *testing.T) {
	w := star(7)
	for _, id := range []ID{2, 3, 4, 5, 6, 1, 7} {
		w.visit(id)
	}
	if got := w.visit(2); got != 7 {
		t.Errorf("got %d messages", got)
	}
}

func TestSection3TokenFollowsTheOrderOfRequests(t *testing.T) {
	w, order := star(5), []ID{3, 5, 1, 4, 2}
	for _, id := range order {
		w.deliver(w[id].Request())
	}
	if w.deliver(w[5].Request())+w.deliver(w[5].Release()) != 0 {
		t.Error("a waiter asked twice, or released what it lacks")
	}
	for i, id := range order {
		if !w[id].Inside() || i+1 < len(order) && (w[id].Next() != order[i+1] || !w[order[i+1]].Waiting()) {
			t.Fatalf("turn %d: %+v", i, w)
		}
		w.deliver(w[id].Release())
	}
}

// Every order of requests, deliveries and releases, for four nodes that each enter twice.
func TestSection3OneInsideAndAllServedInEveryOrder(t *testing.T) {
	const n = 4
	type state struct {
		w      network
		flying [n + 1]Message // by requester, so the token is first
		asked  [n + 1]uint8
	}
	turns := uint8(2)
	if testing.Short() {
		turns = 1
	}
	seen := map[state]bool{}
	var explore func(state)
	explore = func(s state) {
		if seen[s] {
			return
		}
		seen[s] = true
		inside, stuck := 0, true
		step := func(act func(*state) (Message, bool)) {
			after := s
			if m, send := act(&after); send {
				if after.flying[m.Requester].To != None {
					t.Fatalf("%+v is sent twice in %+v", m, s)
				}
				after.flying[m.Requester] = m
			}
			stuck = false
			explore(after)
		}
		for id, m := range s.flying {
			if m.To != None {
				step(func(s *state) (Message, bool) { s.flying[id] = Message{}; return s.w[m.To].Receive(m) })
			}
			if s.w[id].Inside() {
				inside++
				step(func(s *state) (Message, bool) { return s.w[id].Release() })
			} else if id > 0 && !s.w[id].Waiting() && s.asked[id] < turns {
				step(func(s *state) (Message, bool) { s.asked[id]++; return s.w[id].Request() })
			}
		}
		if inside > 1 || stuck && slices.ContainsFunc(s.w[:], func(node Node) bool { return node.Waiting() }) {
			t.Fatalf("%+v", s)
		}
	}
	explore(state{w: star(n)})
	t.Log(len(seen), "states")
}
