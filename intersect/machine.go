package intersect

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/stoprule"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect/internal/codes/bittable"
	"github.com/setmeet/setmeet/intersect/internal/codes/coded"
	"github.com/setmeet/setmeet/intersect/internal/codes/table"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// No session goes beyond these, whatever the peer does. From half of either on,
// this side sends filters wide enough to finish.
const (
	passesMax   = 16
	messagesMax = 250
)

// A machine is one side of a session. The sides alternate: receive takes one
// message in, and send puts one out. steps.go has their grammar.
//
// A side's candidates are the ids that may still be in the intersection. A stranger is a
// candidate that the other side lacks.
type machine struct {
	side    plan.Side
	set     *Set
	options Options
	in      *wire.Reader
	out     *wire.Writer

	peer     peer
	nonces   [2]uint64
	messages int // how many are complete, in both directions
	pass     int // how many digests have failed to end the session

	// The candidates are the scope, less the few ids that coded tables have dropped from it.
	scope   ids.View
	dropped []uint32 // ascending indexes in the scope

	coding   coding
	filtered bool // a filter has crossed

	// The latest message's table, while hits may answer it.
	sentTable     *table.Sent
	receivedTable *table.Received

	// Of the paper's method:
	bits    *bittable.Table  // this side's, in the round under way
	history stoprule.History // with this side as X

	unmatched ids.View // the server's candidates before it got the client's elements
	reported  int64    // bytes that OnMessage has been told of

	sent, received message // the latest in each direction
	proven         bool    // the candidates are the intersection
	finished       bool

	prices  plan.Prices
	belief  plan.Belief
	windows [2]plan.Window
	// These are the planner. Tests replace them, since any legal move must be safe.
	choose func(*plan.Belief, *plan.Prices, plan.Options) plan.Move
	deepen func(*plan.Belief, *plan.Prices, *coded.Syndromes, int) (more int, difference float64)
}

// A message records what the next message depends on of the last one in a direction.
type message struct {
	steps    step    // all of them, ORed
	passRate float64 // of its filter
	hitRate  float64 // at which hits that answer its table would pass a stranger
	missed   int     // cells that its misses listed
	more     int     // syndromes that it asked for
}

func (m *message) has(s step) bool { return m.steps&s != 0 }

func newMachine(side plan.Side, stream io.ReadWriter) *machine {
	return &machine{
		side: side, in: wire.NewReader(stream), out: wire.NewWriter(stream),
		choose: plan.Choose, deepen: plan.Deepen,
	}
}

func (m *machine) prepare(set *Set, options Options) {
	m.set = set
	m.options = options
	m.scope = ids.All(set.sorted)
	m.nonces[m.side] = options.Seed
}

func (m *machine) isClient() bool { return m.side == plan.Client }

func (m *machine) run() (*Result, error) {
	for !m.finished {
		if err := m.advance(); err != nil {
			return nil, err
		}
	}
	return m.result(), nil
}

// advance sends or receives the next message, whichever is due. The server sends the even ones.
func (m *machine) advance() (err error) {
	sending := (m.messages%2 == 0) == (m.side == plan.Server)
	if sending {
		err = m.send()
	} else {
		err = m.receive()
	}
	if err == nil {
		m.report(sending)
	}
	return err
}

func (m *machine) send() error {
	before := m.out.Written()
	var err error
	switch {
	case m.messages == 0:
		err = m.sendHello()
	case m.messages >= messagesMax || m.pass >= passesMax && !m.proven:
		err = fmt.Errorf("the session has not ended after %d messages and %d passes", m.messages, m.pass)
	default:
		if m.messages == 1 {
			err = m.sendOpening()
		}
		if err == nil {
			err = m.sendTurn()
		}
	}
	if err != nil {
		m.out.Abort(err)
		return err
	}
	m.messages++
	err = m.out.End()
	m.earn(m.side, m.out.Written()-before)
	return err
}

// earn widens the window of a side that has sent a message of so many bytes.
func (m *machine) earn(side plan.Side, bytes int64) {
	_, m.windows[side] = m.prices.Send(m.windows[side], 8*float64(bytes))
}

func (m *machine) receive() error {
	before := m.in.Received()
	m.in.Begin()
	switch m.messages {
	case 0:
		m.receiveHello()
	case 1:
		m.receiveOpening()
		fallthrough
	default:
		m.receiveTurn()
	}
	// A peer that is still writing, or has sent its last message, is not reading,
	// and an unbuffered stream would leave this side stuck.
	last := m.finished || m.received.has(stepElements) && !m.exchanging()
	if m.in.Err() != nil && m.in.PeerIsListening() && !last {
		m.out.Abort(m.in.Err())
	}
	m.messages++
	m.earn(1-m.side, m.in.Received()-before)
	return m.in.Err()
}

// seed returns the hash function for the message under way.
func (m *machine) seed() ids.Seed {
	material := binary.LittleEndian.AppendUint64(nil, m.nonces[plan.Server])
	material = binary.LittleEndian.AppendUint64(material, m.nonces[plan.Client])
	id := ids.Of(append(material, byte(m.messages)))
	return ids.Seed{id.Hi(), id.Lo()}
}

// count returns the number of candidates.
func (m *machine) count() int { return m.scope.Len() - len(m.dropped) }

func (m *machine) candidates() ids.View {
	whole, dropped := m.remainder()
	return whole.Without(dropped)
}

// remainder gives the candidates as a view less a few of its ids, which saves copying it.
func (m *machine) remainder() (whole, dropped ids.View) {
	return m.scope, m.scope.Pick(slices.Clone(m.dropped))
}

func (m *machine) digest() ids.Digest {
	whole, dropped := m.remainder()
	return whole.DigestWithout(dropped)
}

// endPass learns that a digest has failed. Both sides do so before any answer to it but done.
func (m *machine) endPass() {
	m.pass++
	m.sentTable = nil
	m.receivedTable = nil
	m.belief.Unequal(m.bySide(m.count(), m.peer.count))
}

// reset makes the given ids the candidates.
func (m *machine) reset(candidates ids.View) {
	m.scope = candidates
	m.dropped = nil
}

// settle makes the scope hold just the candidates, as tables and ribbons need.
func (m *machine) settle() { m.reset(m.candidates()) }

// bySide returns a pair that plan.Side indexes.
func (m *machine) bySide(mine, theirs int) (pair [2]int) {
	pair[m.side], pair[1-m.side] = mine, theirs
	return pair
}

// filterMax is the most keys in a filter sent to a set of the given size. It
// ties a side's memory to its own set. The smaller side is always within it.
func filterMax(receiverSize int) int { return int(min(4*int64(receiverSize)+1<<16, MaxLen)) }
