// Package external runs a program that the user gave as both sides of a session, with
// the link on its standard input and output. docs/external.md gives the contract.
package external

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/setmeet/setmeet/internal/wire"
)

// DefaultTimeout is how long a program may make no progress, unless the user says otherwise.
const DefaultTimeout = 30 * time.Second

// A Trial describes the session that the program is started for.
type Trial struct {
	Command string // It is a line for the system's shell.
	// Mine and Theirs are the client's keys and the server's.
	Mine, Theirs KeyFile
	// Dir holds those two files and nothing else. It is removed if the harness is killed.
	Dir  string
	Seed uint64
	// RoundTrip and BitsPerSecond are what the program is told of the link.
	RoundTrip     time.Duration
	BitsPerSecond int64
	// Timeout is how long the program may take to be ready, and then to send its next bytes.
	Timeout time.Duration
}

// A Pair is the program's two processes. It serves one session.
type Pair struct {
	client, server *side
	group          *group

	ctx  context.Context // It ends at the first failure.
	fail context.CancelCauseFunc

	watchdog *time.Timer
	patience time.Duration

	// bytesLeft stops a program that never stops sending.
	bytesLeft atomic.Int64
	bytesMax  int64
	traffic   traffic
}

// Start runs both sides, and returns when they are ready. The caller must call Stop.
func Start(ctx context.Context, t Trial) (*Pair, error) {
	group, err := newGroup(t.Dir)
	if err != nil {
		return nil, err
	}
	p := &Pair{group: group, bytesMax: 64<<20 + 100*(t.Mine.Bytes+t.Theirs.Bytes)}
	p.bytesLeft.Store(p.bytesMax)
	p.ctx, p.fail = context.WithCancelCause(ctx)
	p.client = newSide("client", t.Mine, p.fail)
	p.server = newSide("server", t.Theirs, p.fail)
	// Time that a frame spends on the link is not the program's fault.
	frameSeconds := 8 * wire.MaxPayload / float64(t.BitsPerSecond)
	p.patience = t.Timeout + 8*t.RoundTrip + time.Duration(2*frameSeconds*float64(time.Second))
	p.watchdog = time.AfterFunc(t.Timeout, func() { p.fail(p.errHung(t.Timeout)) })
	for _, s := range p.sides() {
		if err := s.start(group, t); err != nil {
			return nil, p.Stop(err)
		}
	}
	for _, s := range p.sides() {
		if err := p.await(s.ready); err != nil {
			return nil, p.Stop(err)
		}
	}
	p.watchdog.Reset(p.patience)
	return p, nil
}

func (p *Pair) sides() []*side { return []*side{p.client, p.server} }

// Context ends when the program has failed.
func (p *Pair) Context() context.Context { return p.ctx }

// await waits for the channel to be closed, unless the program fails first.
func (p *Pair) await(event <-chan struct{}) error {
	select {
	case <-event:
		return nil
	case <-p.ctx.Done():
		return context.Cause(p.ctx)
	}
}

// errHung says what the harness was waiting for.
func (p *Pair) errHung(timeout time.Duration) error {
	for _, s := range p.sides() {
		if !happened(s.ready) {
			return fmt.Errorf(`the %s hung: after %v it had not written the line "ready" to standard error`, s.name, timeout)
		}
	}
	if !happened(p.client.answered) {
		return fmt.Errorf("it hung: neither side sent anything for %v, and the client has not answered", timeout)
	}
	late := p.server
	if !happened(p.client.exited) {
		late = p.client
	}
	return fmt.Errorf("the %s hung: it had not ended %v after the session", late.name, timeout)
}

func happened(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

// Serve is the server's side of the session. As with every method, the server begins
// with a hello, and does no work until it hears from the client, whose clock has then started.
func (p *Pair) Serve(link io.ReadWriter, _ uint64) error {
	if err := writeMark(link); err != nil {
		return err
	}
	if err := readMark(link); err != nil {
		return err
	}
	return p.await(p.relay(p.server, link))
}

// Client is the client's side of the session. It calls start when it holds the hello,
// and finish when the program has answered.
func (p *Pair) Client(link io.ReadWriter, start func(), finish func(shared []bool)) error {
	if err := readMark(link); err != nil {
		return err
	}
	start()
	if err := writeMark(link); err != nil {
		return err
	}
	ended := p.relay(p.client, link)
	if err := p.await(p.client.answered); err != nil {
		return err
	}
	finish(p.client.answer)
	return p.await(ended)
}

// Traffic returns the bytes that the client's program wrote and was sent, and the
// session's messages with the hello.
func (p *Pair) Traffic() (sent, received int64, messages int) {
	p.traffic.Lock()
	defer p.traffic.Unlock()
	return p.traffic.sent, p.traffic.received, 1 + p.traffic.flights
}

// Stop ends every process that the program has started. It is told why the trial failed,
// if it did, and returns the first failure with both sides' last words.
func (p *Pair) Stop(reason error) error {
	p.watchdog.Stop()
	if reason != nil {
		p.fail(reason)
		// The other side's own account of a failure often comes a moment later.
		p.settle(200 * time.Millisecond)
	}
	cause := context.Cause(p.ctx)
	p.fail(errors.New("the trial is over"))
	var words strings.Builder
	// One side's end often brings on the other's, and either may be noticed first.
	for _, s := range p.sides() {
		if happened(s.exited) && s.exitErr != nil && !errors.Is(cause, s.exitErr) {
			fmt.Fprintf(&words, "; %v", s.exitErr)
		}
	}
	p.group.kill()
	p.settle(time.Second)
	for _, s := range p.sides() {
		s.closePipes()
		words.WriteString(s.lastWords())
	}
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%w%s", cause, &words)
}

// settle waits, for at most so long, until both sides have ended.
func (p *Pair) settle(limit time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	for _, s := range p.sides() {
		if s.input == nil {
			continue // It never started.
		}
		select {
		case <-s.exited:
		case <-ctx.Done():
		}
	}
}

// traffic is counted at the client. A flight is a run of bytes one way.
type traffic struct {
	sync.Mutex
	sent, received int64
	flights        int
	sending        bool // It is the direction of the last flight.
}

func (t *traffic) add(bytes int, sending bool) {
	t.Lock()
	defer t.Unlock()
	if t.flights == 0 || sending != t.sending {
		t.flights++
	}
	t.sending = sending
	if sending {
		t.sent += int64(bytes)
	} else {
		t.received += int64(bytes)
	}
}
