package intersect

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/workload"
	"github.com/setmeet/setmeet/intersect/internal/plan"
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

func (s step) String() string { return strings.Join(s.names(), " ") }

// A party is one side's elements and their Set.
type party struct {
	elements [][]byte
	set      *Set
	// held is the plain map that results are checked against.
	held func() map[string]bool
}

func newParty(t testing.TB, elements [][]byte) party {
	t.Helper()
	set, err := NewSet(slices.Values(elements))
	if err != nil {
		t.Fatal(err)
	}
	return party{elements, set, sync.OnceValue(func() map[string]bool {
		held := make(map[string]bool, len(elements))
		for _, element := range elements {
			held[string(element)] = true
		}
		return held
	})}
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
	errs     [2]error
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
		s.errs[side] = s.machines[side].send()
		f := flight{side, s.machines[side].sent.steps, bytes.Clone(s.stream.Bytes())}
		if s.tamper != nil {
			s.tamper(&f)
			s.stream.Reset()
			s.stream.Write(f.bytes)
		}
		s.flights = append(s.flights, f)
		s.errs[1-side] = s.machines[1-side].receive()
		if err := cmp.Or(s.errs[side], s.errs[1-side]); err != nil {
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
	name := fmt.Sprintf("seed %d, sizes %d and %d", s.machines[0].options.Seed/2, s.parties[0].set.Len(), s.parties[1].set.Len())
	if err := s.run(); err != nil {
		t.Fatalf("%s: %v\n%v", name, err, s)
	}
	for side, m := range s.machines {
		result := m.result()
		if err := exact(result, s.parties[side], s.parties[1-side]); err != nil {
			t.Fatalf("%s: the %s %v\n%v", name, sideNames[side], err, s)
		}
		if !m.finished || result.Messages != len(s.flights) || int(result.BytesSent+result.BytesReceived) != s.bytes() {
			t.Fatalf("%s: the %s has not finished, or miscounts: %+v\n%v", name, sideNames[side], result, s)
		}
	}
}

// exact checks that a result marks every common element, and no more than those.
func exact(result *Result, mine, theirs party) error {
	few, many := mine.held(), theirs.held()
	if len(few) > len(many) {
		few, many = many, few
	}
	common := 0
	for element := range few {
		if many[element] {
			if common++; !result.Shared([]byte(element)) {
				return fmt.Errorf("lost %.40q", element)
			}
		}
	}
	got := [...]int{result.Mine, result.Theirs, result.Common, result.shared.build().Count()}
	if want := [...]int{len(mine.held()), len(theirs.held()), common, common}; got != want {
		return fmt.Errorf("has mine, theirs, common, marked = %v, want %v", got, want)
	}
	return nil
}

// script has a machine make the given moves before it plans its own.
func (m *machine) script(moves ...plan.Move) {
	planner := m.choose
	m.choose = func(b *plan.Belief, p *plan.Prices, o plan.Options) (move plan.Move) {
		if len(moves) == 0 {
			return planner(b, p, o)
		}
		move, moves = moves[0], moves[1:]
		return move
	}
}

// steps returns every step that the session took.
func (s *session) steps() (all step) {
	for _, f := range s.flights {
		all |= f.steps
	}
	return all
}

// trials returns n, or a tenth of it under -short.
func trials(n uint64) uint64 {
	if testing.Short() {
		return (n + 9) / 10
	}
	return n
}

// numbers returns the decimal numbers in [from, to).
func numbers(from, to int) (elements [][]byte) {
	for i := from; i < to; i++ {
		elements = append(elements, fmt.Append(nil, i))
	}
	return elements
}

func wantError(t testing.TB, name string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got error %v, want %q", name, err, want)
	}
}
