package intersect

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

func discard([]byte) error { return nil }

func TestOnlyTheirs(t *testing.T) {
	t.Parallel()
	for name, pair := range map[string][2][][]byte{
		"both empty":    {},
		"empty client":  {nil, numbers(0, 9)},
		"empty server":  {numbers(0, 9), nil},
		"equal":         {numbers(0, 9), numbers(0, 9)},
		"disjoint":      {numbers(0, 50), numbers(50, 100)},
		"subset":        {numbers(0, 500), numbers(100, 490)},
		"repeats":       {numbers(0, 83), slices.Repeat(numbers(22, 99), 3)},
		"empty element": {numbers(0, 2), {{}, {'1'}}},
		"many frames":   {numbers(0, 100), append(numbers(50, 20_000), make([]byte, 3*wire.MaxPayload))},
	} {
		client, server := newParty(t, pair[0]), newParty(t, pair[1])
		var want []string
		for element := range server.held() {
			if !client.held()[element] {
				want = append(want, element+"\n")
			}
		}
		slices.Sort(want)
		for _, method := range []Method{Auto, Naive} {
			var got []string
			newSession(client, server, Options{Method: method, OnlyTheirs: func(element []byte) error {
				// Appending must not spill into the next element.
				got = append(got, string(append(element, '\n')))
				return nil
			}}, 1).runExact(t)
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Errorf("%s, method %d: got %d elements, which are not the %d wanted", name, method, len(got), len(want))
			}
		}
	}
}

func TestElementsAreReadOnlyWhenAskedFor(t *testing.T) {
	client, server := generate(t, 83, 77, 61, 1)
	for _, link := range links {
		s := newSession(client, server, link.Options, 1)
		for _, m := range s.machines {
			m.options.Elements = func(func([]byte, error) bool) { t.Errorf("%s: the elements were read", link.name) }
		}
		s.runExact(t)
	}
}

func TestElementsNeedPermission(t *testing.T) {
	client, server := generate(t, 83, 77, 61, 1)
	for _, options := range []Options{{Method: Naive}, {OnlyTheirs: discard}} {
		for _, polite := range []bool{true, false} {
			s := newSession(client, server, options, 1)
			s.machines[plan.Server].options.Elements = nil
			refuser := plan.Client
			if !polite {
				// The client asks although the hello said no.
				refuser = plan.Server
				s.tamper = func(f *flight) {
					if len(s.flights) == 0 {
						f.bytes[bytes.IndexByte(f.bytes[3:], 77)+4] = 1
					}
				}
			}
			if _ = s.run(); !errors.Is(s.errs[refuser], errNoElements) || !errors.Is(s.errs[1-refuser], wire.PeerError(errNoElements.Error())) {
				t.Errorf("method %d: the %s should refuse, but the errors are %v", options.Method, sideNames[refuser], s.errs)
			}
		}
	}
}

func TestElementsThatCannotBeSent(t *testing.T) {
	client, server := newParty(t, numbers(0, 10)), newParty(t, numbers(5, 20))
	for _, c := range []struct {
		name     string
		elements func(func([]byte, error) bool)
		want     string
	}{
		{"one is gone", party{elements: numbers(5, 19)}.all(), errStaleElements.Error()},
		{"one is new", party{elements: numbers(5, 21)}.all(), errStaleElements.Error()},
		{"one stands in for another", party{elements: append(numbers(5, 19), []byte("18"))}.all(), errStaleElements.Error()},
		{"reading fails", func(yield func([]byte, error) bool) { yield(nil, errors.New("bad sector")) }, "bad sector"},
	} {
		for _, options := range []Options{{Method: Naive}, {OnlyTheirs: discard}} {
			s := newSession(client, server, options, 1)
			s.machines[plan.Server].options.Elements = c.elements
			_ = s.run()
			for side, err := range s.errs {
				wantError(t, fmt.Sprintf("%s, method %d, %s", c.name, options.Method, sideNames[side]), err, c.want)
			}
		}
	}
}

func TestAnElementTooLongToSendIsStillIntersected(t *testing.T) {
	if testing.Short() {
		t.Skip("takes 64 MiB several times over")
	}
	client, server := newParty(t, numbers(0, 2)), newParty(t, [][]byte{{'1'}, make([]byte, MaxElementSize+1)})
	newSession(client, server, Options{}, 1).runExact(t)
	wantError(t, "only theirs", newSession(client, server, Options{OnlyTheirs: discard}, 1).run(), "too long to send")
}

func TestForgedElementsAreCaught(t *testing.T) {
	words := func(text string) party { return newParty(t, bytes.Fields([]byte(text))) }
	client, server := words("apple lemon melon"), words("lemon mango peach")
	for _, forged := range []string{"grape", "apple", "lemon", "peach"} {
		for _, method := range []Method{Auto, Naive} {
			s := newSession(client, server, Options{Method: method, OnlyTheirs: discard}, 1)
			s.tamper = func(f *flight) { f.bytes = bytes.Replace(f.bytes, []byte("mango"), []byte(forged), 1) }
			wantError(t, fmt.Sprintf("%s, method %d", forged, method), s.run(), "do not match its digest")
		}
	}
	s := newSession(client, server, Options{Method: Naive}, 1)
	s.tamper = func(f *flight) {
		if f.side == plan.Server {
			f.bytes = bytes.Replace(f.bytes, []byte("lemon"), []byte("apple"), 1)
		}
	}
	wantError(t, "naive", s.run(), "a digest that does not match its elements")
}

// On an unbuffered stream, a word to a side that has stopped reading blocks for ever.
func TestNothingIsSentToAPeerThatHasFinished(t *testing.T) {
	client, server := generate(t, 83, 77, 61, 1)
	full := errors.New("disk full")
	for method, told := range map[Method]bool{Auto: false, Naive: true} {
		s := newSession(client, server, Options{Method: method, OnlyTheirs: func([]byte) error { return full }}, 1)
		if err := s.run(); !errors.Is(err, full) || s.machines[plan.Server].finished == told || (s.stream.Len() > 0) != told {
			t.Errorf("method %d: error %v, with %q left for the server", method, err, s.stream.Bytes())
		}
	}
}
