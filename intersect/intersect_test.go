package intersect

import (
	"errors"
	"net"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// overPipe runs the two sides on the ends of an unbuffered stream. Neither end
// closes early, so a side that waits for nothing fails by its deadline.
func overPipe(sides ...func(net.Conn) error) (errs [2]error) {
	a, b := net.Pipe()
	var wg sync.WaitGroup
	for side, conn := range []net.Conn{a, b} {
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		wg.Go(func() { errs[side] = sides[side](conn) })
	}
	wg.Wait()
	return errs
}

func TestOneSetServesManySessionsAtOnce(t *testing.T) {
	t.Parallel()
	server := newParty(t, numbers(0, 20_000))
	var wg sync.WaitGroup
	for i, span := range [][2]int{{0, 0}, {0, 20_000}, {20, 20_020}, {19_990, 20_010}, {10_000, 30_000}, {-5, 0}} {
		client := newParty(t, numbers(span[0], span[1]))
		// Two sessions share each stream, so the first must read no byte of the second.
		twice := func(mine, theirs party, run func(net.Conn, Options) (*Result, error)) func(net.Conn) error {
			return func(conn net.Conn) error {
				for _, options := range []Options{links[i%len(links)].Options, {Method: Method(i % 2), OnlyTheirs: discard}} {
					options.Seed, options.Elements = uint64(i), mine.all()
					result, err := run(conn, options)
					if err == nil {
						err = exact(result, mine, theirs)
					}
					if err != nil {
						return err
					}
				}
				return nil
			}
		}
		wg.Go(func() {
			errs := overPipe(
				twice(client, server, func(c net.Conn, o Options) (*Result, error) { return Intersect(c, client.set, o) }),
				twice(server, client, func(c net.Conn, o Options) (*Result, error) { return Serve(c, server.set, o) }))
			if err := errors.Join(errs[:]...); err != nil {
				t.Errorf("client %v: %v", span, err)
			}
		})
	}
	wg.Wait()
}

func TestBothSidesLearnOfBadOptions(t *testing.T) {
	p := newParty(t, numbers(0, 10))
	long := strings.Repeat("x", keyRulesMax+1)
	for _, c := range []struct {
		client, server Options
		want           string
	}{
		{Options{KeyRules: "raw"}, Options{KeyRules: "trim"}, `the key rules differ: "raw" on the client, "trim" on the server`},
		{Options{}, Options{KeyRules: long}, "longer than 255 bytes"},
		{Options{KeyRules: long}, Options{}, "longer than 255 bytes"},
		{Options{Method: 7}, Options{}, "there is no method 7"},
		{Options{Method: Naive}, Options{Elements: p.all()}, "needs Options.Elements"},
		{Options{OnlyTheirs: discard}, Options{}, "does not give them out"},
	} {
		for side, err := range overPipe(
			func(conn net.Conn) error { _, err := Intersect(conn, p.set, c.client); return err },
			func(conn net.Conn) error { _, err := Serve(conn, p.set, c.server); return err },
		) {
			wantError(t, sideNames[side], err, c.want)
		}
	}
}

func TestAnOfferNamesItsKeyRulesAndServesOnce(t *testing.T) {
	client, server := generate(t, 83, 77, 61, 1)
	errs := overPipe(func(conn net.Conn) error {
		offer, err := ReadOffer(conn)
		if err != nil {
			return err
		}
		options := Options{KeyRules: offer.KeyRules()}
		result, err := offer.Intersect(client.set, options)
		if err != nil {
			return err
		}
		_, err = offer.Intersect(client.set, options)
		wantError(t, "a second time", err, "already been used")
		if result.Shared([]byte("on neither side")) {
			t.Error("an element of neither set is shared")
		}
		return exact(result, client, server)
	}, func(conn net.Conn) error {
		_, err := Serve(conn, server.set, Options{KeyRules: "trim"})
		return err
	})
	if err := errors.Join(errs[:]...); err != nil {
		t.Error(err)
	}
}

func TestAbsurdLinks(t *testing.T) {
	client, server := generate(t, 830, 770, 610, 1)
	for _, bitsPerSecond := range []int64{-1, 1, 1<<63 - 1} {
		for _, roundTrip := range []time.Duration{-1, 1, 1<<63 - 1} {
			newSession(client, server, Options{BitsPerSecond: bitsPerSecond, RoundTrip: roundTrip}, 1).runExact(t)
		}
	}
}

func TestSeedsDecideTheBytesAndCoresDoNot(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	record := func(cores int, seed uint64) string {
		runtime.GOMAXPROCS(cores)
		client, server := generate(t, 40_000, 40_000, 33_000, 1)
		s := newSession(client, server, Options{}, seed)
		if err := s.run(); err != nil {
			t.Fatal(err)
		}
		s.flights = s.flights[2:] // past the seeds themselves
		return s.transcript()
	}
	if first := record(1, 1); record(5, 1) != first || record(1, 2) == first {
		t.Error("the same seeds must give the same bytes on any cores, and other seeds others")
	}
}

func TestTheOriginCrossesWithTheHello(t *testing.T) {
	client, server := net.Pipe()
	defer client.Close()
	set, _ := NewSet(slices.Values([][]byte{}))
	go func() { _, _ = Serve(server, set, Options{Origin: []byte("here")}) }()
	if offer, err := ReadOffer(client); err != nil || string(offer.Origin()) != "here" {
		t.Errorf("got %v", err)
	}
	for extras, want := range map[string]string{"\x07\x02ab\x01\x01c": "c", "\x01\x05ab": "", "\xff": "", "\x01": ""} {
		if got := extraField([]byte(extras), originTag); string(got) != want {
			t.Errorf("%q has the origin %q", extras, got)
		}
	}
}

func TestStepRulesAreInTheOrderOfTheirTags(t *testing.T) {
	for tag, rule := range stepRules {
		if rule.step.tag() != tag || (rule.receive == nil) != (rule.step == stepPointers) {
			t.Errorf("row %d is %s, with the tag %d", tag, rule.name, rule.step.tag())
		}
	}
}
