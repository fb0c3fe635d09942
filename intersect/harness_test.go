package intersect

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/plan"
	"github.com/setmeet/setmeet/internal/workload"
)

// links cover the prices of a message, from nothing to far more than the sets.
var links = []struct {
	name string
	Options
}{
	{"bytes", Options{}},
	{"slow", Options{BitsPerSecond: 1e5, RoundTrip: 20 * time.Millisecond}},
	{"lan", Options{BitsPerSecond: 1e9, RoundTrip: 500 * time.Microsecond}},
	{"mobile", Options{BitsPerSecond: 5e6, RoundTrip: 150 * time.Millisecond}},
	{"wan", Options{BitsPerSecond: 50e6, RoundTrip: 50 * time.Millisecond}},
}

var stepNames = []string{
	"sketch", "more", "syndromes", "pointers", "table", "ordered-table", "ribbon", "hits", "elements", "digest", "done",
}

func (s step) String() string {
	var names []string
	for bit, name := range stepNames {
		if s>>bit&1 != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

// A party is one side's elements and their Set.
type party struct {
	elements [][]byte
	set      *Set
}

func newParty(t testing.TB, elements [][]byte) party {
	t.Helper()
	set, err := NewSet(slices.Values(elements))
	if err != nil {
		t.Fatal(err)
	}
	return party{elements, set}
}

func (p party) all() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, element := range p.elements {
			if !yield(element, nil) {
				return
			}
		}
	}
}

func generate(t testing.TB, mine, theirs, common int, seed uint64) (client, server party) {
	t.Helper()
	a, b, err := workload.Workload{Mine: mine, Theirs: theirs, Common: common}.Elements(seed)
	if err != nil {
		t.Fatal(err)
	}
	return newParty(t, a), newParty(t, b)
}

// A flight is one message as it crossed.
type flight struct {
	side  plan.Side
	steps step
	bytes []byte
}

// A session joins two machines by one buffer, and steps them in turn.
type session struct {
	parties  [2]party
	machines [2]*machine
	stream   bytes.Buffer
	flights  []flight
	// tamper may change a message between its sender and its receiver.
	tamper func(f *flight)
}

func newSession(client, server party, options Options, seed uint64) *session {
	s := &session{parties: [2]party{client, server}}
	for side, p := range s.parties {
		s.machines[side] = newMachine(plan.Side(side), &s.stream)
		options.Seed, options.Elements = 2*seed+uint64(side), p.all()
		s.machines[side].prepare(p.set, options)
	}
	return s
}

// run returns the first error of either side.
func (s *session) run() error {
	for side := plan.Server; !s.machines[side].finished; side = 1 - side {
		if err := s.machines[side].send(); err != nil {
			return err
		}
		f := flight{side, s.machines[side].sent.steps, bytes.Clone(s.stream.Bytes())}
		if s.tamper != nil {
			s.tamper(&f)
			s.stream.Reset()
			s.stream.Write(f.bytes)
		}
		s.flights = append(s.flights, f)
		if err := s.machines[1-side].receive(); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) bytes() int {
	n := 0
	for _, f := range s.flights {
		n += len(f.bytes)
	}
	return n
}

func (s *session) String() string {
	var text strings.Builder
	for _, f := range s.flights {
		fmt.Fprintf(&text, "%s %7d B  %v\n", sideNames[f.side], len(f.bytes), f.steps)
	}
	return text.String()
}

var sideNames = [2]string{plan.Client: "client", plan.Server: "server"}

// runExact runs the session, and checks both sides' results against a plain map.
func (s *session) runExact(t testing.TB) {
	t.Helper()
	if err := s.run(); err != nil {
		t.Fatalf("seed %d: %v\n%v", s.machines[0].options.Seed/2, err, s)
	}
	var held [2]map[string]bool
	for side, p := range s.parties {
		held[side] = make(map[string]bool, len(p.elements))
		for _, element := range p.elements {
			held[side][string(element)] = true
		}
	}
	for side, m := range s.machines {
		result, common := m.result(), 0
		for element := range held[side] {
			if held[1-side][element] {
				common++
			}
		}
		got := [...]int{result.Mine, result.Theirs, result.Common, result.Messages, int(result.BytesSent + result.BytesReceived)}
		want := [...]int{len(held[side]), len(held[1-side]), common, len(s.flights), s.bytes()}
		if !m.finished || got != want {
			t.Fatalf("seed %d: %s has mine, theirs, common, messages, bytes = %v, want %v\n%v",
				m.options.Seed/2, sideNames[side], got, want, s)
		}
		for i, index := range m.set.Indexes(nil, s.parties[side].elements...) {
			if element := s.parties[side].elements[i]; result.SharedAt(index) != held[1-side][string(element)] {
				t.Fatalf("seed %d: %s is wrong about %q\n%v", m.options.Seed/2, sideNames[side], element, s)
			}
		}
	}
}
