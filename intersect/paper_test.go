package intersect

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"testing"

	"github.com/setmeet/setmeet/intersect/internal/plan"
)

func paperWith(o PaperOptions) Options { return Options{Method: Paper, Paper: o} }

func (s *session) rounds() (n int) {
	for _, f := range s.flights {
		if f.side == plan.Client && f.steps == stepBits {
			n++
		}
	}
	return n
}

// Section 2: "exchange the candidates to ensure that they indeed form the intersection".
func TestSection2CostRuleIsExact(t *testing.T) {
	for seed := range trials(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		mine, theirs := random.IntN(1<<random.IntN(9)), random.IntN(1<<random.IntN(9))
		common := random.IntN(min(mine, theirs) + 1)
		client, server := generate(t, mine, theirs, common, seed)
		options := paperWith(PaperOptions{
			Gamma: float64(int(1) << random.IntN(20)), Shrink: seed%2 == 0, TableSize: []float64{0, 0.25, 16}[seed%3],
		})
		rest := map[string]int{}
		if seed%5 == 0 {
			options.OnlyTheirs = func(element []byte) error { rest[string(element)]++; return nil }
		}
		s := newSession(client, server, options, seed)
		s.runExact(t)
		for _, element := range server.elements[common:] {
			if options.OnlyTheirs != nil && rest[string(element)] != 1 || len(rest) > theirs-common {
				t.Fatalf("seed %d: the rest is wrong\n%v", seed, s)
			}
		}
		if result := s.machines[plan.Client].result(); !result.Exact || result.Doubt != 0 {
			t.Fatalf("seed %d: %+v", seed, result)
		}
	}
}

func TestSection2CostRuleFollowsItsPrices(t *testing.T) {
	client, server := generate(t, 2000, 2000, 500, 1)
	rounds := func(o PaperOptions) int {
		s := newSession(client, server, paperWith(o), 1)
		s.runExact(t)
		return s.rounds()
	}
	usual := rounds(PaperOptions{})
	if long, dear, slow := rounds(PaperOptions{Gamma: 1e6}), rounds(PaperOptions{Beta: 1e5}), rounds(PaperOptions{Alpha: 1e3}); long <= usual || dear >= usual || slow != 0 {
		t.Errorf("%d rounds as a rule, %d for long elements, %d for dear rounds, %d for slow hashing", usual, long, dear, slow)
	}
	// The estimate of the overlap tells after one round that equal sets have nothing to drop.
	client, server = generate(t, 2000, 2000, 2000, 1)
	if n := rounds(PaperOptions{}); n != 1 {
		t.Errorf("equal sets took %d rounds", n)
	}
}

// Section 2: each round exchanges the function and two tables of N = n + m bits.
func TestSection2RoundIsTwoPlainTables(t *testing.T) {
	client, server := generate(t, 3000, 5000, 0, 1)
	s := newSession(client, server, paperWith(PaperOptions{Stop: Stable}), 1)
	s.runExact(t)
	for i, f := range s.flights[2 : len(s.flights)-1] {
		if extra := len(f.bytes) - 8000/8 - []int{0, 2 * 17}[i%2]; f.steps != stepBits || extra < 0 || extra > 10 {
			t.Errorf("message %d is not a table\n%v", i+2, s)
		}
	}
	if result := s.machines[plan.Client].result(); !result.Exact {
		t.Error("nothing is left, which is proof")
	}
}

func TestSection2UnprovenRulesSaySo(t *testing.T) {
	client, server := generate(t, 256, 256, 100, 1)
	for seed := range uint64(50) {
		for _, o := range []PaperOptions{{Stop: Stable, Q: 1}, {Stop: Stable, Q: 3, Shrink: true}, {Stop: Disjoint, C: 1}} {
			s := newSession(client, server, paperWith(o), seed)
			var counts []int
			s.tamper = func(f *flight) {
				if f.side == plan.Client {
					counts = append(counts, s.machines[plan.Client].count()+s.machines[plan.Server].count())
				}
			}
			for _, m := range s.machines {
				m.options.Elements = nil
			}
			if err := s.run(); err != nil {
				t.Fatal(err)
			}
			unchanged := len(counts) - 1 - slices.Index(counts, counts[len(counts)-1])
			if o.Stop == Stable && unchanged != o.Q || o.Stop == Disjoint && s.rounds() != 3 {
				t.Errorf("%+v stopped after %v", o, counts)
			}
			for side, m := range s.machines {
				result := m.result()
				lost := slices.ContainsFunc(s.parties[side].elements[:100], func(element []byte) bool { return !result.Shared(element) })
				if result.Exact || lost || !(result.Doubt > 0 && result.Doubt <= 1) {
					t.Errorf("%+v, seed %d: the %s has %+v", o, seed, sideNames[side], result)
				}
			}
		}
	}
}

func TestShrinkingTablesNeverStall(t *testing.T) {
	client, server := generate(t, 300, 300, 0, 1)
	for seed := range uint64(50) {
		newSession(client, server, paperWith(PaperOptions{Stop: Stable, Shrink: true, TableSize: 0.25}), seed).runExact(t)
	}
}

func TestPaperRefusals(t *testing.T) {
	client, server := generate(t, 83, 77, 61, 1)
	for want, options := range map[string]Options{
		"from 1 to 50":       paperWith(PaperOptions{Stop: Stable, Q: -1}),
		"from 0.25":          paperWith(PaperOptions{TableSize: 0.1}),
		"shrinking tables":   paperWith(PaperOptions{Stop: Disjoint, Shrink: true}),
		"only an exact":      {Method: Paper, Paper: PaperOptions{Stop: Stable}, OnlyTheirs: discard},
		"no stopping rule 3": paperWith(PaperOptions{Stop: 3}),
	} {
		wantError(t, want, newSession(client, server, options, 1).run(), want)
	}
	// A client that takes no notice of the hello gets no element either.
	s := newSession(client, server, paperWith(PaperOptions{}), 1)
	s.machines[plan.Server].options.Elements = nil
	s.tamper = func(f *flight) {
		if len(s.flights) == 0 {
			f.bytes[bytes.IndexByte(f.bytes[3:], 77)+4] = 1
		}
	}
	if _ = s.run(); !errors.Is(s.errs[plan.Server], errNoElements) || s.rounds() == 0 {
		t.Errorf("got %v\n%v", s.errs, s)
	}
	// A table too small to drop anything would buy the server's work for nothing.
	client, server = generate(t, 10, 1000, 0, 1)
	s = newSession(client, server, paperWith(PaperOptions{Stop: Stable}), 1)
	for _, m := range []*machine{s.machines[plan.Server], s.machines[plan.Client]} {
		must0(t, m.advance())
	}
	s.machines[plan.Client].peer.size = 10
	must0(t, s.machines[plan.Client].advance())
	wantError(t, "a tiny table", s.machines[plan.Server].advance(), "a table size of 20")
}

func must0(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnMessageAccountsForTheSession(t *testing.T) {
	client, server := generate(t, 900, 800, 700, 1)
	for _, method := range []Method{Auto, Naive, Paper} {
		var seen [2][]Message
		var results [2]*Result
		run := func(side plan.Side, p party, start func(net.Conn, *Set, Options) (*Result, error)) func(net.Conn) error {
			return func(conn net.Conn) (err error) {
				results[side], err = start(conn, p.set, Options{Method: method, Elements: p.all(), OnMessage: func(m Message) { seen[side] = append(seen[side], m) }})
				return err
			}
		}
		errs := overPipe(
			run(plan.Client, client, func(c net.Conn, s *Set, o Options) (*Result, error) { return Intersect(c, s, o) }),
			run(plan.Server, server, func(c net.Conn, s *Set, o Options) (*Result, error) { return Serve(c, s, o) }))
		must0(t, errors.Join(errs[:]...))
		mine, result := seen[plan.Client], results[plan.Client]
		var sent int64
		for i, m := range mine {
			if theirs := seen[plan.Server][i]; m.Sent == theirs.Sent || m.Bytes != theirs.Bytes || !slices.Equal(m.Steps, theirs.Steps) {
				t.Errorf("message %d is %+v to the client and %+v to the server", i, m, theirs)
			}
			if m.Sent {
				sent += m.Bytes
			}
		}
		first, last := mine[0], mine[len(mine)-1]
		if len(mine) != result.Messages || sent != result.BytesSent || first.Steps[0] != "hello" || first.Mine != 900 || first.Theirs != 800 || last.Mine != 700 || last.Theirs != 700 {
			t.Errorf("method %d: %+v for %+v", method, mine, result)
		}
	}
}
