package intersect

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/intersect/internal/codes/gauge"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

const (
	version     = 1
	keyRulesMax = 255
	// Dearer links are planned for as if they were these.
	roundTripMax     = time.Minute
	bitsPerSecondMax = 1e12
)

// peer is what the other side has said of itself.
type peer struct {
	keyRules string
	size     int
	count    int // its candidates
	dropped  int // how many of them this side's latest filter or coded table dropped
	before   int // its candidates in its message before the latest
	// elements is a server's leave to ask for elements, or a client's wish for
	// those that it lacks.
	elements bool

	// From a server only:
	digest ids.Digest
	gauge  []uint64
	origin []byte
	codes  bool // it knows coded tables
}

var errNoElements = failure.New(failure.NoElements, "this needs the server's elements, and it does not give them out, or only for its full token")

// ErrKeyRules matches, by errors.Is, the error of two sides whose Options.KeyRules differ.
var ErrKeyRules error = failure.New(failure.KeyRules, "the key rules differ")

// sendIntroduction writes the fields that both sides begin with.
func (m *machine) sendIntroduction(elements bool) error {
	if len(m.options.KeyRules) > keyRulesMax {
		return fmt.Errorf("the key rules are longer than %d bytes", keyRulesMax)
	}
	m.out.Int(version)
	m.out.Bits(m.nonces[m.side], 64)
	m.out.Blob([]byte(m.options.KeyRules))
	m.out.Int(m.set.Len())
	m.out.Bool(elements)
	return nil
}

func (m *machine) receiveIntroduction() {
	if v := m.in.Uint("a version", 0, math.MaxUint64); v != version {
		m.in.Fail(fmt.Errorf("protocol version %d cannot talk to version %d: update the older setmeet", version, v))
	}
	m.nonces[1-m.side] = m.in.Bits(64)
	m.peer.keyRules = string(m.in.Blob(nil, "a length of key rules", keyRulesMax))
	m.peer.size = m.in.Int("a set size", 0, MaxLen)
	m.peer.count = m.peer.size
	m.peer.elements = m.in.Bool("an elements flag")
}

// sendHello costs nothing: all of it is computed once for the Set.
func (m *machine) sendHello() error {
	if err := m.sendIntroduction(m.options.Elements != nil); err != nil {
		return err
	}
	digest := m.set.digest()
	m.out.Bytes(digest[:])
	levels := m.set.gauge()[:gauge.Levels(m.set.Len())]
	m.out.Int(len(levels))
	for _, word := range levels {
		m.out.Bits(word, 64)
	}
	if len(m.options.Origin) > originMax {
		return fmt.Errorf("the origin is longer than %d bytes", originMax)
	}
	if len(m.options.Origin) > 0 {
		m.out.Int(originTag)
		m.out.Blob(m.options.Origin)
	}
	m.out.Int(codesTag)
	m.out.Blob(nil)
	return nil
}

func (m *machine) receiveHello() {
	m.receiveIntroduction()
	m.peer.digest = m.receiveDigest()
	for range m.in.Int("a count of gauge levels", 0, gauge.MaxLevels) {
		m.peer.gauge = append(m.peer.gauge, m.in.Bits(64))
	}
	extras := m.in.Rest(extrasMax)
	m.peer.origin = extraField(extras, originTag)
	m.peer.codes = extraField(extras, codesTag) != nil
}

// A hello ends with extra fields, each a tag and a blob. A client ignores those that it
// does not know, which leaves room for later versions.
const (
	extrasMax = 1024
	originTag = 1
	originMax = 512
	// codesTag, with no content, says that the server knows coded tables.
	codesTag = 2
)

// autoWithCodes is the method that a client names for Auto, where both sides know coded tables.
const autoWithCodes = Paper + 1

// extraField returns the field with a tag, or nil if there is none.
func extraField(extras []byte, wanted uint64) []byte {
	for {
		tag, tagSize := binary.Uvarint(extras)
		if tagSize <= 0 {
			return nil
		}
		length, lengthSize := binary.Uvarint(extras[tagSize:])
		if lengthSize <= 0 || length > uint64(len(extras)-tagSize-lengthSize) {
			return nil
		}
		extras = extras[tagSize+lengthSize:]
		if tag == wanted {
			return extras[:length]
		}
		extras = extras[length:]
	}
}

// terms are what the client decides for both sides.
type terms struct {
	// The link's round trip and rate. A rate of 0 plans for the fewest bytes.
	microseconds, bitsPerSecond uint64
	// How many elements only one side is thought to have, and the standard deviation of that.
	difference, deviation uint64
}

// sendOpening writes what precedes the client's first turn.
func (m *machine) sendOpening() error {
	o := &m.options
	switch {
	case o.Method < Auto || o.Method > Paper:
		return fmt.Errorf("there is no method %d", o.Method)
	case o.Method == Paper && o.Paper.Stop != Cost && o.OnlyTheirs != nil:
		return errors.New("only an exact result can tell which elements the server alone has")
	case (o.SendsElements() || o.OnlyTheirs != nil) && !m.peer.elements:
		return errNoElements
	case o.SendsElements() && o.Elements == nil:
		return errors.New("this method needs Options.Elements")
	}
	if err := errors.Join(o.Paper.Check(), m.checkKeyRules(), m.sendIntroduction(o.OnlyTheirs != nil)); err != nil {
		return err
	}
	t := terms{
		microseconds:  uint64(min(max(o.RoundTrip, 0), roundTripMax).Microseconds()),
		bitsPerSecond: uint64(min(max(o.BitsPerSecond, 0), bitsPerSecondMax)),
	}
	if o.BitsPerSecond == UnknownBandwidth {
		t.bitsPerSecond = uint64(plan.LikelyRate(max(o.RoundTrip, 0)))
	}
	if t.bitsPerSecond == 0 {
		t.microseconds = 0 // it has no say, and its length would make the bytes vary
	}
	n := float64(m.set.Len())
	theirs := float64(m.peer.size)
	switch {
	case o.Method == Naive:
	case n == 0 || theirs == 0:
		m.proveEmpty()
	case o.Method == Paper:
	case n == theirs && slices.Equal(m.set.gauge()[:len(m.peer.gauge)], m.peer.gauge) && m.set.digest() == m.peer.digest:
		m.proven = true
	default:
		mean, deviation := m.set.gauge().Estimate(m.peer.gauge, max(math.Abs(n-theirs), 1), n+theirs)
		t.difference = uint64(math.Round(mean))
		t.deviation = uint64(math.Ceil(deviation))
	}
	m.coding.known = m.peer.codes && o.Method == Auto
	if m.coding.known {
		m.out.Int(int(autoWithCodes))
	} else {
		m.out.Int(int(o.Method))
	}
	for _, v := range []uint64{t.microseconds, t.bitsPerSecond, t.difference, t.deviation} {
		m.out.Uint(v)
	}
	m.agree(t)
	return nil
}

func (m *machine) receiveOpening() {
	m.receiveIntroduction()
	m.options.Method = Method(m.in.Int("a method", 0, int(autoWithCodes)))
	if m.options.Method == autoWithCodes {
		m.options.Method = Auto
		m.coding.known = true
	}
	m.options.OnlyTheirs = nil
	m.agree(terms{
		microseconds:  m.in.Uint("a round trip", 0, uint64(roundTripMax.Microseconds())),
		bitsPerSecond: m.in.Uint("a bandwidth", 0, bitsPerSecondMax),
		difference:    m.in.Uint("a difference", 0, 2*MaxLen),
		deviation:     m.in.Uint("a deviation", 0, 2*MaxLen),
	})
	if err := m.checkKeyRules(); err != nil {
		m.in.Fail(err)
	}
}

// agree sets up the planner, as both sides do from the same terms.
func (m *machine) agree(t terms) {
	m.prices = plan.PricesOf(time.Duration(t.microseconds)*time.Microsecond, float64(t.bitsPerSecond))
	m.belief = plan.NewBelief(m.bySide(m.set.Len(), m.peer.size), float64(t.difference), float64(t.deviation))
	// Decoding is the dearest work that a peer can ask for, and a coded table with
	// more sums than this would be larger than a filter.
	m.coding.sums = min(m.set.Len(), m.peer.size)/2 + 4096
}

func (m *machine) checkKeyRules() error {
	if m.peer.keyRules == m.options.KeyRules {
		return nil
	}
	var rules [2]string
	rules[m.side] = m.options.KeyRules
	rules[1-m.side] = m.peer.keyRules
	return failure.New(failure.KeyRules, "the key rules differ: %q on the client, %q on the server", rules[plan.Client], rules[plan.Server])
}
