package cli

import (
	"context"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// A meeting is both sides ready for a session.
type meeting struct {
	mine      *input.Records
	offer     *intersect.Offer
	roundTrip func() time.Duration
	hangUp    func(failure error) error
}

func (x *intersection) meet(ctx context.Context) (*meeting, error) {
	switch {
	case x.theirs.url != nil:
		return x.meetServer(ctx)
	case x.theirs.local != nil:
		return x.meetLocal(ctx)
	}
	return x.meetHost(ctx)
}

// meetServer hears the server first, since its key rules decide how to read MINE.
func (x *intersection) meetServer(ctx context.Context) (*meeting, error) {
	link, err := transport.Dial(ctx, transport.HTTPClient, x.theirs.url, x.token, x.limits)
	if err != nil {
		return nil, x.blame(err)
	}
	m := &meeting{roundTrip: link.RoundTrip, hangUp: link.Close}
	if m.offer, err = intersect.ReadOffer(link); err == nil {
		x.format.Rules, err = adopt(m.offer.KeyRules(), x.format.Rules)
	}
	if err != nil {
		return nil, x.blame(link.Close(err))
	}
	return m, x.loadMine(ctx, m, link, func() error { return nil })
}

// adopt is keys.Adopt, and says so when that changes the rules.
func adopt(descriptor string, asked keys.Rules) (keys.Rules, error) {
	rules, err := keys.Adopt(descriptor, asked)
	if asked.Files == keys.AnyWay {
		asked.Files = keys.ByContent
	}
	if err == nil && rules != asked {
		notify("using %s, as the set does", strings.Join(rules.Flags(), " "))
	}
	return rules, err
}

func (x *intersection) meetHost(ctx context.Context) (*meeting, error) {
	words := peerWords(x.remoteCommand, x.forTheirs, x.limits, x.theirs.path)
	link, err := x.shell.Start(ctx, x.theirs.host, words, x.limits)
	if err != nil {
		return nil, x.blame(err)
	}
	m := &meeting{roundTrip: link.RoundTrip, hangUp: link.Close}
	return m, x.loadMine(ctx, m, link, func() (err error) {
		m.offer, err = intersect.ReadOffer(link)
		return err
	})
}

// loadMine reads MINE while the peer gets ready, and gives up as soon as either fails.
func (x *intersection) loadMine(ctx context.Context, m *meeting, link *transport.Link, ready func() error) error {
	loading, stop := context.WithCancel(ctx)
	defer stop()
	loaded, heard := make(chan error, 1), make(chan error, 2)
	go func() { loaded <- x.load(loading, m) }()
	go func() {
		err := ready()
		if err == nil {
			heard <- nil
			<-link.Context().Done()
			err = context.Cause(link.Context())
		}
		heard <- err
	}()
	for due := 2; due > 0; due-- {
		select {
		case err := <-loaded:
			if err != nil {
				return link.Close(err)
			}
		case err := <-heard:
			if err != nil {
				return x.blame(link.Close(err))
			}
		}
	}
	return nil
}

func (x *intersection) load(ctx context.Context, m *meeting) (err error) {
	m.mine, err = x.mine.Load(ctx, x.format, x.mayReadMine() || x.sendsKeys())
	return err
}

// meetLocal runs a real session inside the process, so the statistics are those
// that a network would see.
func (x *intersection) meetLocal(ctx context.Context) (*meeting, error) {
	m := &meeting{roundTrip: func() time.Duration { return 0 }}
	format, err := theirFormat(x.theirs.local, x.forTheirs)
	if err != nil {
		return nil, err
	}
	var theirs *input.Records
	// Both at once: one writer may be feeding two named pipes.
	loaded := make(chan error, 2)
	go func() { loaded <- x.load(ctx, m) }()
	go func() {
		var err error
		theirs, err = x.theirs.local.Load(ctx, format, x.printsTheirs() || x.sendsKeys())
		loaded <- err
	}()
	for range 2 {
		if err := <-loaded; err != nil {
			return nil, err
		}
	}
	warn(theirs.Warnings)

	client, server := net.Pipe()
	go func() {
		// The client reports any failure, which the session tells it of.
		_, _ = intersect.Serve(server, theirs.Set, serverOptions(theirs, x.format.Rules))
		_ = server.Close()
	}()
	m.hangUp = func(failure error) error {
		_ = client.Close()
		x.theirs.local.Close()
		return failure
	}
	m.offer, err = intersect.ReadOffer(client)
	return m, err
}

func serverOptions(records *input.Records, rules keys.Rules) intersect.Options {
	return intersect.Options{KeyRules: rules.Descriptor(), Seed: rand.Uint64(), Elements: records.Keys()}
}
