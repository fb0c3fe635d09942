package cli

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"time"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// A meeting is both sides ready for a session.
type meeting struct {
	mine  *input.Records
	offer *intersect.Offer
	// theirs takes the offer's place where no session is needed.
	theirs    *session.Side
	roundTrip func() time.Duration
	// link is set only in a room, where it may carry a second session.
	link *transport.Link
	// hangUp ends the link. It is told why the session failed, and returns that with what it can add.
	hangUp func(reason error) error
}

func (m *meeting) readOffer(stream io.ReadWriter) (err error) {
	m.offer, err = intersect.ReadOffer(stream)
	return err
}

func (x *intersection) meet(ctx context.Context) (*meeting, error) {
	switch {
	case x.theirs.isRoom:
		return x.meetRoom(ctx)
	case x.theirs.url != nil:
		return x.meetServer(ctx)
	case x.theirs.local != nil:
		return x.meetLocal(ctx)
	}
	return x.meetHost(ctx)
}

// meetServer reads a file while it connects. The set's key rules decide how, so if
// they are not those that were asked for, it starts again. A pipe must wait for them.
func (x *intersection) meetServer(ctx context.Context) (*meeting, error) {
	early, abandon := context.WithCancel(ctx)
	defer abandon()
	var mine <-chan loaded
	guess, err := x.format.WithOwnRules()
	if err == nil && x.mine.IsFile() {
		mine = x.load(early, guess)
	}
	link, err := transport.Dial(ctx, transport.HTTPClient, x.theirs.url, x.token, x.limits)
	if err != nil {
		return nil, x.blame(err)
	}
	m := &meeting{roundTrip: link.RoundTrip, hangUp: link.Close}
	if m.offer, err = intersect.ReadOffer(link); err == nil {
		x.format, err = adopt(x.format, m.offer.KeyRules(), link.KeyColumns)
	}
	if err != nil {
		return nil, x.blame(link.Close(err))
	}
	if mine != nil && !guess.ReadsLike(x.format) {
		abandon()
		<-mine
		mine = nil
		x.meter.begin("reading", "sorting")
	}
	if mine == nil {
		mine = x.load(ctx, x.format)
	}
	return m, x.await(m, mine, link, func() error { return nil })
}

func (x *intersection) meetHost(ctx context.Context) (*meeting, error) {
	words := peerWords(x.remoteCommand, x.theirFormat, x.format.Rules, x.limits, x.theirs.path)
	link, err := x.startShell(ctx, words)
	if err != nil {
		return nil, err
	}
	m := &meeting{roundTrip: link.RoundTrip, hangUp: link.Close}
	return m, x.await(m, x.load(ctx, x.format), link, func() (err error) {
		if m.offer, err = intersect.ReadOffer(link); err != nil {
			return err
		}
		return x.mine.CheckApart(m.offer.Origin())
	})
}

// startShell holds the bar back until the peer speaks, since ssh may ask for a password.
func (x *intersection) startShell(ctx context.Context, words []string) (*transport.Link, error) {
	link, err := x.shell.Start(ctx, x.theirs.host, words, x.limits)
	if err != nil {
		return nil, x.blame(err)
	}
	silent := func() bool { return !link.Heard() }
	x.meter.hidden.Store(&silent)
	return link, nil
}

// await waits until MINE is read and the peer is ready, and gives up as soon as either fails.
func (x *intersection) await(m *meeting, mine <-chan loaded, link *transport.Link, ready func() error) error {
	// peer gives nil once the peer is ready, and an error whenever it fails.
	peer := make(chan error, 2)
	go func() {
		err := ready()
		if err == nil {
			peer <- nil
			<-link.Context().Done()
			err = context.Cause(link.Context())
		}
		peer <- err
	}()
	for range 2 {
		select {
		case l := <-mine:
			if l.err != nil {
				return link.Close(l.err)
			}
			m.mine = l.records
			x.meter.begin("", "waiting for the other side")
		case err := <-peer:
			if err != nil {
				return x.blame(link.Close(err))
			}
		}
	}
	return nil
}

// loaded is the outcome of reading a source.
type loaded struct {
	records *input.Records
	err     error
}

func inBackground(load func() (*input.Records, error)) <-chan loaded {
	done := make(chan loaded, 1)
	go func() {
		records, err := load()
		done <- loaded{records, err}
	}()
	return done
}

// load starts to read MINE.
func (x *intersection) load(ctx context.Context, format records.Format) <-chan loaded {
	return inBackground(func() (*input.Records, error) {
		if x.mayReadMine() {
			format.KeysOnly = x.count
			return x.mine.LoadIndexed(ctx, format)
		}
		return x.mine.Load(ctx, format, x.sendsKeys())
	})
}

// needsSession reports whether two local inputs must hold a real session inside the process,
// so that the statistics, or another method's result, are those that a network would see.
func (x *intersection) needsSession() bool {
	return x.stats || x.statsFile != "" || x.method.options().Method != intersect.Auto
}

// intersect finds what the two sides of the meeting share.
func (x *intersection) intersect(m *meeting, mine session.Side, onlyTheirs func(key []byte) error) (*intersect.Result, error) {
	if m.theirs != nil {
		return mine.IntersectLocal(*m.theirs, onlyTheirs)
	}
	return mine.Intersect(m.offer, x.options(m, onlyTheirs))
}

func (x *intersection) meetLocal(ctx context.Context) (*meeting, error) {
	m := &meeting{roundTrip: func() time.Duration { return 0 }}
	err := input.KeepApart(x.mine, x.theirs.local)
	// A diff asks what each tree shows at a path, and not whether a file has a copy.
	if err == nil && !x.differences {
		err = input.CountLinkedOnce(ctx, x.mine, x.theirs.local, x.format)
	}
	if err != nil {
		return nil, err
	}
	var theirs *input.Records
	// Both are read at once, since one writer may be feeding two named pipes.
	myLoad := x.load(ctx, x.format)
	theirLoad := inBackground(func() (*input.Records, error) {
		return x.theirs.local.Load(ctx, x.theirFormat, x.printsTheirs() || x.sendsKeys())
	})
	for range 2 {
		var l loaded
		select {
		case l = <-myLoad:
			m.mine = l.records
		case l = <-theirLoad:
			theirs = l.records
		}
		if l.err != nil {
			return nil, l.err
		}
	}

	side := theirs.Side()
	if !x.needsSession() {
		m.theirs = &side
		m.hangUp = func(reason error) error {
			x.theirs.local.Close()
			return reason
		}
		return m, nil
	}
	client, server := net.Pipe()
	go func() {
		// The client reports any failure, which the session tells it of.
		_, _ = intersect.Serve(server, theirs.Set, serverOptions(side))
		_ = server.Close()
	}()
	m.hangUp = func(reason error) error {
		_ = client.Close()
		x.theirs.local.Close()
		return reason
	}
	return m, m.readOffer(client)
}

func serverOptions(theirs session.Side) intersect.Options {
	return intersect.Options{KeyRules: theirs.KeyRules, Seed: rand.Uint64(), Elements: theirs.Keys, ElementsAt: theirs.KeysAt}
}
