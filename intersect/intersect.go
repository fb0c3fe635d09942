// Package intersect finds exactly what two sets on different machines share,
// in a small fraction of the bytes that either would take to send.
//
// Each side prepares a [Set]. One calls [Serve] and the other [Intersect], on the
// two ends of any byte stream, and both learn the intersection.
//
// An element is dropped only when a filter proves that the other side lacks it,
// and a session ends only when one side has nothing left or the digests of what
// is left agree. So the result is exact, short of a collision in 128 bits of
// BLAKE3, which takes about 2^64 hashes to make. A client may choose otherwise,
// with two of the [Paper] method's rules, and then both sides' [Result] says so.
//
// A peer cannot make a session use memory or work out of proportion to the
// local Set and the bytes really received. It can lie about its own set, and it
// can stall: this package reads no clock, so deadlines belong on the stream.
// Nor is this private set intersection. A peer can test guesses against a Set.
package intersect

import (
	"errors"
	"io"
	"iter"
	"sync"
	"time"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// Method is a policy for choosing steps.
type Method int

const (
	// Auto plans each message for the prices of the link, and sends no elements.
	Auto Method = iota
	// Naive has both sides send all their elements. Both must set Options.Elements.
	Naive
	// Paper is Kurtz and Manber's algorithm as published. See PaperOptions.
	Paper
)

// UnknownBandwidth is the Options.BitsPerSecond that plans for the least time from the round trip
// alone. TCP's window limits most sessions before the bandwidth does, so little is lost.
const UnknownBandwidth = -1

// Options adjust a session. With the zero value it takes the fewest bytes, and
// no element crosses the wire.
type Options struct {
	// KeyRules names how the elements were made from the data, in up to 255
	// bytes. Sides that differ get an error in place of a misleading result.
	KeyRules string

	// Seed picks this side's share of the hash functions. The same sets, options
	// and seeds give the same bytes. Use a random one where others choose elements.
	Seed uint64

	// Elements yields the Set's elements again, in any order and with any repeats.
	// Setting it permits the peer to get them. It runs only if the peer does.
	Elements iter.Seq2[[]byte, error]
	// ElementsAt, if it is set too, runs in place of Elements. It may leave out the
	// elements whose indexes in the Set are not wanted, which spares hashing them again.
	// Many goroutines may call wanted at once.
	ElementsAt func(wanted func(index int) bool) iter.Seq2[[]byte, error]

	// OnMessage is called after each message in either direction.
	OnMessage func(Message)

	// Origin is up to 512 bytes that a server sends with its first message, for
	// Offer.Origin. The command uses it to tell that two sides read the same directory.
	Origin []byte

	// The client chooses the rest for both sides, and Serve ignores them.

	// Method chooses the steps, and Paper adjusts the Paper method.
	Method Method
	Paper  PaperOptions

	// With BitsPerSecond, the session takes the least time on a link of that
	// bandwidth and RoundTrip, and no longer the fewest bytes. It may be UnknownBandwidth.
	BitsPerSecond int64
	RoundTrip     time.Duration

	// OnlyTheirs asks for the elements that only the server has, and is called
	// with each in a buffer that is then reused. They are proven to be the right
	// ones only once the session has ended without an error.
	OnlyTheirs func(element []byte) error
}

// A Result is the outcome of a session, from one side.
type Result struct {
	// These are the numbers of distinct elements on this side, on the other, and on both.
	Mine, Theirs, Common int
	// These count the protocol's bytes, with frame headers and without keepalives.
	BytesSent, BytesReceived int64
	// Messages counts one-way flights in both directions.
	Messages int
	// Method is the one that the client chose.
	Method Method

	// Exact is false only after the Stable and Disjoint rules. Then no common
	// element is missing, but others may count as shared, and Doubt estimates the
	// chance that the rule's answer is wrong.
	Exact bool
	Doubt float64

	set    *Set
	shared *lazyMarks
}

// lazyMarks are built on demand, so that a server pays nothing in the size of its set.
type lazyMarks struct {
	once  sync.Once
	build func() ids.Bitmap
	marks ids.Bitmap
}

func (l *lazyMarks) fill() { l.marks = l.build() }

func (l *lazyMarks) has(index int) bool {
	l.once.Do(l.fill)
	return l.marks.Has(index)
}

// Shared reports whether both sides have the element.
func (r *Result) Shared(element []byte) bool {
	return r.SharedAt(r.set.Indexes(nil, element)[0])
}

// SharedAt is Shared for an index from [Set.Indexes].
func (r *Result) SharedAt(index int) bool { return index >= 0 && r.shared.has(index) }

// SharedBits is SharedAt for all the indexes at once: that of i is bit i%64 of word i/64.
// The caller must not change the words.
func (r *Result) SharedBits() []uint64 {
	r.shared.once.Do(r.shared.fill)
	return r.shared.marks
}

// Serve runs the side of a session that speaks first. It reads nothing beyond
// the session's last byte, so the stream may be used again.
func Serve(stream io.ReadWriter, set *Set, options Options) (*Result, error) {
	m := newMachine(plan.Server, stream)
	m.prepare(set, options)
	return m.run()
}

// Intersect runs the client's side of a session, against [Serve].
func Intersect(stream io.ReadWriter, set *Set, options Options) (*Result, error) {
	offer, err := ReadOffer(stream)
	if err != nil {
		return nil, err
	}
	return offer.Intersect(set, options)
}

// An Offer is a server's opening message. Reading it first lets a client build
// its Set under the server's key rules.
type Offer struct{ m *machine }

// ReadOffer waits for the server to speak.
func ReadOffer(stream io.ReadWriter) (*Offer, error) {
	m := newMachine(plan.Client, stream)
	if err := m.receive(); err != nil {
		return nil, err
	}
	return &Offer{m}, nil
}

// KeyRules returns the server's Options.KeyRules.
func (o *Offer) KeyRules() string { return o.m.peer.keyRules }

// Origin returns the server's Options.Origin.
func (o *Offer) Origin() []byte { return o.m.peer.origin }

// Intersect runs the rest of the session. It may be called once.
func (o *Offer) Intersect(set *Set, options Options) (*Result, error) {
	if o.m.set != nil {
		return nil, errors.New("the offer has already been used")
	}
	o.m.prepare(set, options)
	o.m.report(false) // the hello
	return o.m.run()
}

func (m *machine) result() *Result {
	whole, dropped := m.remainder()
	n := m.set.Len()
	return &Result{
		Mine: n, Theirs: m.peer.size, Common: m.count(),
		BytesSent: m.out.Written(), BytesReceived: m.in.Received(), Messages: m.messages,
		Method: m.options.Method, Exact: m.proven, Doubt: m.doubt(),
		set: m.set,
		shared: &lazyMarks{build: func() ids.Bitmap {
			marks := whole.Positions(n)
			dropped.Flip(marks)
			return marks
		}},
	}
}
