package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/setmeet/setmeet/internal/diff"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/intersect"
)

func openTable(ctx context.Context, source *input.Source, format records.Format, columns diff.Selection) (table *diff.Table, rowsGuess int, err error) {
	format.OnlyColumns = columns.Only
	format.IgnoredColumns = columns.Ignored
	rows, err := source.OpenRows(ctx, format)
	if err != nil {
		return nil, 0, err
	}
	table, err = diff.OpenTable(source.Name, rows, rows.Header, format, columns)
	return table, rows.GuessCount(), err
}

// prepareTheirRows sends the columns first, so that both sides hash their rows at once.
func prepareTheirRows(ctx context.Context, stream io.Writer, source *input.Source, format records.Format, columns diff.Selection) (session.Side, error) {
	table, rowsGuess, err := openTable(ctx, source, format, columns)
	if err != nil {
		return session.Side{}, err
	}
	if err := table.Heading().Send(stream); err != nil {
		return session.Side{}, err
	}
	return table.Load(rowsGuess)
}

// A rowServer is the side that serves THEIRS's rows.
type rowServer struct {
	*meeting
	stream io.ReadWriter
	// alive ends if it fails, and explain then puts its failure into words.
	alive   context.Context
	explain func(error) error
	// ready waits until its rows are hashed, and completes the meeting.
	ready func() error
}

func (d *difference) startRows(ctx context.Context) (rowServer, error) {
	if d.theirs.local != nil {
		return d.startLocalRows(ctx), nil
	}
	return d.startRemoteRows(ctx)
}

func (d *difference) startLocalRows(ctx context.Context) rowServer {
	client, server := net.Pipe()
	alive, fail := context.WithCancelCause(ctx)
	prepared := make(chan session.Side, 1)
	go func() {
		defer server.Close()
		theirs, err := prepareTheirRows(ctx, server, d.theirs.local, d.theirFormat, d.columns)
		if err != nil {
			fail(err)
			return
		}
		if !d.needsSession() {
			prepared <- theirs
			return
		}
		// The client reports any failure, which the session tells it of.
		_, _ = intersect.Serve(server, theirs.Set, serverOptions(theirs))
		d.theirs.local.Close()
	}()
	m := &meeting{roundTrip: func() time.Duration { return 0 }}
	m.hangUp = func(reason error) error {
		_ = client.Close()
		if m.theirs != nil {
			d.theirs.local.Close()
		}
		return reason
	}
	ready := func() error {
		if d.needsSession() {
			return m.readOffer(client)
		}
		select {
		case theirs := <-prepared:
			m.theirs = &theirs
			return nil
		case <-alive.Done():
			return context.Cause(alive)
		}
	}
	explain := func(err error) error { return cmp.Or(context.Cause(alive), err) }
	return rowServer{meeting: m, stream: client, alive: alive, explain: explain, ready: ready}
}

func (d *difference) startRemoteRows(ctx context.Context) (rowServer, error) {
	words := peerWords(d.remoteCommand, d.theirFormat, d.format.Rules, d.limits, d.theirs.path, rowWords(d.columns)...)
	link, err := d.startShell(ctx, words)
	if err != nil {
		return rowServer{}, err
	}
	m := &meeting{roundTrip: link.RoundTrip, hangUp: link.Close}
	return rowServer{
		meeting: m,
		stream:  link,
		alive:   link.Context(),
		explain: func(err error) error { return d.blame(link.Close(err)) },
		ready:   func() error { return m.readOffer(link) },
	}, nil
}

// meetRows waits until both tables are hashed, and gives up as soon as either side fails.
func (d *difference) meetRows(ctx context.Context) (*comparing, error) {
	server, err := d.startRows(ctx)
	if err != nil {
		return nil, err
	}
	c := &comparing{meeting: server.meeting}
	done := make(chan error, 1)
	go func() {
		table, rowsGuess, err := openTable(ctx, d.mine, d.format, d.columns)
		if err == nil {
			err = d.matchRows(table, rowsGuess, server.stream, c, server.ready)
		}
		done <- err
	}()
	select {
	case err = <-done:
	case <-server.alive.Done():
		err = theirError{context.Cause(server.alive)}
	}
	// Only here is a failure explained, so that the link is closed once.
	theirs, isTheirs := errors.AsType[theirError](err)
	switch {
	case isTheirs:
		return nil, server.explain(theirs.error)
	case err != nil:
		return nil, server.hangUp(err)
	}
	return c, nil
}

// A theirError is a failure of the side that serves THEIRS, and not of MINE.
type theirError struct{ error }

// matchRows hashes MINE's rows under the server's columns, and waits until the server is ready.
func (d *difference) matchRows(table *diff.Table, rowsGuess int, stream io.Reader, c *comparing, ready func() error) error {
	heading, size, err := diff.ReceiveHeading(stream)
	if err != nil {
		return theirError{err}
	}
	c.headingSize = size
	if err := table.Match(heading); err != nil {
		return err
	}
	c.side, err = table.Load(rowsGuess)
	if err != nil {
		return err
	}
	c.comparison = table.Compare(storage)
	d.meter.begin("", "waiting for the other side")
	if err := ready(); err != nil {
		return theirError{err}
	}
	return nil
}
