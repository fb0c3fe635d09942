package intersect

import (
	"bytes"
	"errors"
	"io"
	"math/bits"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect/internal/codes/coded"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// say returns a message of the fields: numbers and steps as varints, strings as they are.
func say(fields ...any) []byte {
	var message bytes.Buffer
	w := wire.NewWriter(&message)
	for _, field := range fields {
		switch field := field.(type) {
		case int:
			w.Int(field)
		case uint64:
			w.Uint(field)
		case step:
			w.Int(bits.TrailingZeros(uint(field)))
		case string:
			w.Bytes([]byte(field))
		}
	}
	_ = w.End()
	return message.Bytes()
}

const (
	anyNonce  = "12345678"
	anyDigest = "0123456789abcdef"
	absurd    = uint64(1) << 62
)

func hello(size int) []byte { return say(version, anyNonce, 0, size, 1, anyDigest, 0) }

// opening is from a client that expects nothing in common, and then its turn.
func opening(size int, method Method, turn ...any) []byte {
	return say(append([]any{version, anyNonce, 0, size, 0, int(method), 0, 0, uint64(2 * MaxLen), 0}, turn...)...)
}

// face runs one side against a peer that says the given bytes, whatever it is
// told. It holds the side to memory in proportion to its set and those bytes.
func (m *machine) face(t testing.TB, said []byte) (*Result, error) {
	t.Helper()
	m.in, m.out = wire.NewReader(bytes.NewReader(said)), wire.NewWriter(io.Discard)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result, err := m.run()
	runtime.ReadMemStats(&after)
	// This counts garbage too: each message takes a plan and a pass over the set.
	most := 1<<20 + m.messages*(1<<17+100*m.set.Len()) + 2000*len(said)
	if used := after.TotalAlloc - before.TotalAlloc; used > uint64(most) {
		t.Errorf("allocated %d bytes for %d messages of %d bytes in all", used, m.messages, len(said))
	}
	if err == nil && result.Common > min(result.Mine, result.Theirs) {
		t.Errorf("an impossible result: %+v", result)
	}
	return result, err
}

func TestBadPeers(t *testing.T) {
	const client, server, n = plan.Client, plan.Server, 100
	var (
		join        = slices.Concat[[]byte]
		yield       = plan.Move{}
		table       = plan.Move{Kind: plan.Table, Bits: 4}
		digested    = plan.Move{Kind: plan.Table, Bits: 4, Digest: true}
		syndromes   = plan.Move{Kind: plan.Coded, Shape: plan.Shape{Groups: 2, Width: 8, Depth: 100}}
		invertible  = plan.Move{Kind: plan.Invertible, Shape: plan.Shape{Groups: 1, Width: 60, Depth: 10}}
		coding      = func(turn ...any) []byte { return opening(n, autoWithCodes, append([]any{n, 0}, turn...)...) }
		codingHello = say(version, anyNonce, 0, n, 1, anyDigest, 0, codesTag, 0) // from a server that knows coded tables
		useless     = []any{stepInvertible, 1, 8, 1, "abcd", anyDigest}
		zeros       = func(n int) string { return strings.Repeat("\x00", n) }
	)
	p := newParty(t, numbers(0, n))
	for _, c := range []struct {
		name   string
		victim plan.Side
		moves  []plan.Move // the victim's first
		said   []byte
		want   string
	}{
		{"a login banner", client, nil, []byte("Welcome to Debian\n"), `does not speak setmeet: it sent "Welcome to Debian"`},
		{"a web browser", server, nil, []byte("GET / HTTP/1.1\r\n"), `it sent "GET / HTTP/1.1"`},
		{"text later on", client, nil, join(hello(n), []byte("Killed\n")), `it sent "Killed"`},
		{"a later server", client, nil, say(2, "anything"), "version 1 cannot talk to version 2"},
		{"a later client", server, nil, say(2, "anything"), "version 1 cannot talk to version 2"},
		{"an empty message", client, nil, say(), "stops short"},
		{"other key rules", server, nil, say(version, anyNonce, 3, "raw", n, 0, 0, 0, 0, 0, 0, n, 0), "key rules differ"},
		{"an unknown method", server, nil, opening(n, 4), "a method of 4"},
		{"an unknown step", server, nil, opening(n, Auto, n, 0, 16), "a step of 16"},

		{"absurd key rules", client, nil, say(version, anyNonce, absurd), "a length of key rules"},
		{"an absurd set", client, nil, hello(MaxLen + 1), "a set size"},
		{"an absurd gauge", client, nil, say(version, anyNonce, 0, n, 0, anyDigest, absurd), "gauge levels"},
		{"an endless hello", client, nil, say(version, anyNonce, 0, n, 0, anyDigest, 0, zeros(2000)), "bytes that mean nothing"},
		{"an absurd link", server, nil, say(version, anyNonce, 0, n, 0, 0, absurd), "a round trip"},
		{"a huge server, then silence", client, nil, hello(MaxLen), "hung up"},
		{"a huge client, then silence", server, nil, opening(MaxLen, Auto, MaxLen, 0), "hung up"},
		{"a huge table", server, nil, opening(MaxLen, Auto, MaxLen, 0, stepTable, 0, absurd, MaxLen), "a table's count"},
		{"a table that never comes", server, nil, opening(MaxLen, Auto, MaxLen, 0, stepTable, 0, absurd, 65_000), "stops short"},
		{"a huge ribbon", server, nil, opening(MaxLen, Auto, MaxLen, 0, stepRibbon, 0, 48, 0, MaxLen), "shard size"},
		{"a ribbon that never comes", server, nil, opening(MaxLen, Auto, MaxLen, 0, stepRibbon, 0, 48, 7, 500_000), "stops short"},
		{"a huge sketch", server, nil, opening(MaxLen, Auto, MaxLen, 0, stepSketch, 0, MaxLen), "a sketch's groups"},
		{"a wide sketch", server, nil, opening(n, Auto, n, 0, stepSketch, 0, 1, 17), "a sketch's width"},
		{"a deep sketch", server, nil, opening(n, Auto, n, 0, stepSketch, 0, 1, 16, 129), "syndromes of 129"},
		{"a sketch over budget", server, nil, opening(n, Auto, n, 0, stepSketch, 0, 4000, 16, 2), "syndromes of 2"},
		{"a sketch after the budget is spent", server, []plan.Move{{Digest: true}},
			join(opening(n, Auto, n, 0, stepSketch, 0, 4096+n/2, 8, 1, zeros(4096+n/2)), say(n, 0, stepSketch, 2, 1, 8, 1, "x")), "groups of 1, outside 1 to 0"},
		{"a coded table of too many groups", server, nil, coding(stepCoded, MaxLen), "a coded table's groups"},
		{"a wide coded table", server, nil, coding(stepCoded, 1, 34), "a coded table's width of 34"},
		{"a coded table in no field", server, nil, coding(stepCoded, 1, 17), "which no field has"},
		{"a deep coded table", server, nil, coding(stepCoded, 1, 16, 129), "syndromes of 129"},
		{"a deep and wide coded table", server, nil, coding(stepCoded, 1, 18, 65), "syndromes of 65"},
		{"a coded table over budget", server, nil, coding(stepCoded, 4000, 16, 2), "syndromes of 2"},
		{"a coded table that never comes", server, nil, coding(stepCoded, 4000, 32, 1), "stops short"},
		{"a coded table of a huge set", server, nil, opening(MaxLen, autoWithCodes, MaxLen, 0, stepCoded), "no place"},
		{"an invertible table of too many groups", server, nil, coding(stepInvertible, MaxLen), "table's groups"},
		{"an invertible table of too many cells", server, nil, coding(stepInvertible, 2, 62), "width of 62"},
		{"an invertible table over budget", server, nil, coding(stepInvertible, 1000, 30, 2), "slots of 2"},
		{"an invertible table that never comes", server, nil, coding(stepInvertible, 1, 62, 1000), "stops short"},
		{"a coded table after the budget is spent", server, []plan.Move{yield},
			join(coding(stepInvertible, 1, 8, 1036, zeros(4*1036), anyDigest), say(n, 0, stepCoded, 3)), "groups of 3, outside 1 to 2"},
		{"too many coded tables", server, slices.Repeat([]plan.Move{yield}, messagesMax),
			join(coding(useless...), bytes.Repeat(say(append([]any{n, 0}, useless...)...), codedTablesMax)), "no place"},
		{"too many more syndromes", client, []plan.Move{syndromes}, join(codingHello, say(n, 0, stepMore, 1, "\x01", 29)), "syndromes of 29"},
		{"more syndromes for no group", client, []plan.Move{syndromes}, join(codingHello, say(n, 0, stepMore, 0, 1)), "no open group"},
		{"more syndromes for a closed group", client, []plan.Move{syndromes},
			join(codingHello, say(n, 0, stepMore, 1, "\x01", 1), say(n, 0, stepMore, 2)), "open groups of 2"},
		{"too many misses", client, []plan.Move{invertible}, join(codingHello, say(n, 0, stepMisses, n+1)), "a count of misses"},
		{"a miss beyond the table", client, []plan.Move{invertible}, join(codingHello, say(n, 0, stepMisses, 1, "\xfe")), "a value beyond"},
		{"elements that never come", server, nil, opening(MaxLen, Naive, MaxLen, 0, stepElements, MaxElementSize, "x"), "stops short"},
		{"a huge element", server, nil, opening(1, Naive, 1, 0, stepElements, MaxElementSize+1), "an element length"},

		{"candidates that multiply", server, []plan.Move{table}, join(opening(n, Auto, 50, 0), say(50, 1)), "a count set aside"},
		{"a later pass", server, nil, opening(n, Auto, n, 0, stepTable, 2, 1, 0), "scope 2 while this side is in scope 0"},
		{"an odd scope", server, nil, opening(n, Auto, n, 0, stepRibbon, 1), "scope 1 while this side is in scope 0"},
		{"a pass that has ended", client, []plan.Move{digested}, join(hello(n), say(n, 0, stepTable, 0, 1, 0)), "scope 0 while this side is in scope 2"},
		{"a coded table unannounced", server, nil, opening(n, Auto, n, 0, stepCoded), "no place"},
		{"an invertible table unannounced", client, []plan.Move{yield}, join(hello(n), say(n, 0, stepInvertible)), "no place"},
		{"a sketch from a peer with coded tables", server, nil, coding(stepSketch), "no place"},
		{"misses without a coded table", client, []plan.Move{table}, join(codingHello, say(n, 0, stepMisses)), "no place"},
		{"misses twice", client, []plan.Move{invertible}, join(codingHello, say(n, 0, stepMisses, 0, stepMisses)), "no place"},
		{"misses for a table that was given up", client, []plan.Move{invertible, yield}, join(codingHello, say(n, 0), say(n, 0, stepMisses)), "no place"},
		{"more of an invertible table", client, []plan.Move{invertible}, join(codingHello, say(n, 0, stepMore)), "no place"},
		{"syndromes unasked", server, nil, coding(stepSyndromes), "no place"},
		{"a digest after a coded table", server, nil, coding(append(useless, stepDigest)...), "no place"},
		{"hits without a table", server, nil, opening(n, Auto, n, 0, stepHits), "no place"},
		{"hits after a digest", client, []plan.Move{digested}, join(hello(n), say(n, 0, stepHits)), "no place"},
		{"pointers without a sketch", server, nil, opening(n, Auto, n, 0, stepPointers), "no place"},
		{"a late ordered table", client, []plan.Move{table}, join(hello(n), say(n, 0, stepOrderedTable)), "no place"},
		{"elements unasked", client, []plan.Move{table}, join(hello(n), say(n, 0, stepElements)), "no place"},
		{"syndromes withheld", server, nil, join(coding(stepCoded, 1, 32, 1, "abcd", anyDigest), say(n, 0)), "without the step that was due"},
		{"naive without elements", server, nil, opening(n, Naive, n, 0), "without the step that was due"},

		{"done at once, with another size", server, nil, opening(n-1, Auto, n-1, 0, stepDone), "nothing has proven them"},
		{"done without a digest", client, []plan.Move{yield}, join(hello(n), say(n, 0, stepDone)), "nothing has proven them"},
		{"done with another count", client, []plan.Move{digested}, join(hello(n), say(n-1, 0, stepDone)), "nothing has proven them"},
		{"done after its own digest", server, nil, opening(n, Auto, n, 0, stepDigest, anyDigest, stepDone), "no place"},

		{"it never acts", server, slices.Repeat([]plan.Move{table}, messagesMax),
			join(opening(n, Auto, n, 0), bytes.Repeat(say(n, 0), messagesMax)), "has not ended"},
		{"it never acts, and claims to be huge", server, slices.Repeat([]plan.Move{yield}, messagesMax),
			join(opening(MaxLen, Auto, MaxLen, 0), bytes.Repeat(say(MaxLen, 0), messagesMax)), "has not ended"},
		{"it never agrees", client, slices.Repeat([]plan.Move{digested}, passesMax),
			join(hello(n), bytes.Repeat(say(n, 0, stepDigest, anyDigest), messagesMax)), "has not ended"},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := newSession(p, p, Options{}, 1).machines[c.victim]
			m.script(c.moves...)
			m.deepen = func(*plan.Belief, *plan.Prices, *coded.Syndromes, int) (int, float64) { return 1, 0 }
			_, err := m.face(t, c.said)
			wantError(t, "the "+sideNames[c.victim], err, c.want)
		})
	}
}

func TestHangUpAtEveryByte(t *testing.T) {
	for _, c := range scenarios {
		if c.name == "shards" {
			continue // thousands of bytes, and no new kind of field
		}
		sent, _ := c.record(t)
		client, server := c.parties(t)
		for side, said := range sent {
			for cut := range said {
				m := c.session(client, server, plan.Choose).machines[1-side]
				m.in = wire.NewReader(bytes.NewReader(said[:cut]))
				if result, err := m.run(); result != nil || !errors.Is(err, wire.ErrHangUp) {
					t.Fatalf("%s: the %s stops after %d of %d bytes: got %v, %v", c.name, sideNames[side], cut, len(said), result, err)
				}
			}
		}
	}
}

func TestAHelloMayGrow(t *testing.T) {
	stream := bytes.NewBuffer(say(version, anyNonce, 3, "raw", 5, 0, anyDigest, 0, "a later field"))
	if offer, err := ReadOffer(stream); err != nil || offer.KeyRules() != "raw" {
		t.Errorf("got %v, %v", offer, err)
	}
}

func TestASketchIsAnsweredWithNoPointers(t *testing.T) {
	p := newParty(t, numbers(0, 100))
	digest := p.set.digest()
	said := slices.Concat(opening(100, Auto, 100, 0, stepSketch, 0, 2, 12, 1, "abc"), say(0, 100, stepDone))
	var answers bytes.Buffer
	m := newSession(p, p, Options{}, 1).machines[plan.Server]
	m.in, m.out = wire.NewReader(bytes.NewReader(said)), wire.NewWriter(&answers)
	result, err := m.run()
	want := say(0, 100, stepPointers, 0, MaxLen, stepDigest, string(digest[:]))
	if err != nil || result.Common != 100 || !bytes.HasSuffix(answers.Bytes(), want) {
		t.Errorf("got %v and %v, after the answers %x", result, err, answers.Bytes())
	}
}

func TestAPeerThatInsistsOnSketchesGetsATable(t *testing.T) {
	const n = 30_000
	p := newParty(t, numbers(0, n))
	for _, link := range links {
		// The peer claims five strangers, and its filter after two sketches passes everything.
		said := slices.Concat(
			say(version, anyNonce, 0, n+5, 0, int(Auto), int(link.RoundTrip.Microseconds()), int(link.BitsPerSecond), 200, 40,
				n+5, 0, stepSketch, 0, 2, 12, 1, "abc"),
			say(n+5, 0, stepSketch, 2, 2, 12, 1, "abc"),
			say(n+5, 0, stepTable, 4, 1, 1, "\x01"),
		)
		m := newSession(p, p, Options{}, 1).machines[plan.Server]
		_, err := m.face(t, said)
		isDecisive := m.sent.has(stepDigest) || m.sent.has(stepTable) && m.sent.passRate < 1.0/200
		if m.messages != 8 || !isDecisive {
			t.Errorf("on %s, it sent %q, which passes %v of strangers, and ended after %d messages with %v",
				link.name, m.sent.steps, m.sent.passRate, m.messages, err)
		}
	}
}
