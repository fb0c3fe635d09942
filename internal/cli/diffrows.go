package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/internal/diff"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/intersect"
)

func addColumnFlags(flags *pflag.FlagSet, columns *diff.Selection) {
	flags.Var((*columnList)(&columns.Only), "columns", "compare only these columns of two tables, besides the key")
	flags.Var((*columnList)(&columns.Ignored), "ignore-columns", "do not compare these columns; either side may lack them")
}

// A columnList is a flag whose columns add up when it is given again.
type columnList string

func (*columnList) Type() string { return "COL[,COL...]" }

func (c *columnList) String() string { return string(*c) }

func (c *columnList) Set(text string) error {
	if text == "" {
		return errors.New("want a column's name or number")
	}
	if *c != "" {
		*c += ","
	}
	*c += columnList(text)
	return nil
}

// rowFlags have a peer serve a table's whole rows, and not its keys.
type rowFlags struct {
	whole bool
	diff.Selection
}

func (r *rowFlags) addToPeer(flags *pflag.FlagSet) {
	flags.BoolVar(&r.whole, "rows", false, "send the table's columns, and then serve its whole rows")
	flags.BoolVar(&r.Trim, "trim-cells", false, "with --rows, ignore white space around every cell")
	addColumnFlags(flags, &r.Selection)
}

// rowWords is what addToPeer parses.
func rowWords(columns diff.Selection) []string {
	words := []string{"--rows=true"}
	if columns.Trim {
		words = append(words, "--trim-cells=true")
	}
	if columns.Only != "" {
		words = append(words, "--columns="+columns.Only)
	}
	if columns.Ignored != "" {
		words = append(words, "--ignore-columns="+columns.Ignored)
	}
	return words
}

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
	return rowServer{m, client, alive, func(err error) error { return cmp.Or(context.Cause(alive), err) }, ready}
}

func (d *difference) startRemoteRows(ctx context.Context) (rowServer, error) {
	words := peerWords(d.remoteCommand, d.theirFormat, d.format.Rules, d.limits, d.theirs.path, rowWords(d.columns)...)
	link, err := d.startShell(ctx, words)
	if err != nil {
		return rowServer{}, err
	}
	m := &meeting{roundTrip: link.RoundTrip, hangUp: link.Close}
	ready := func() error { return m.readOffer(link) }
	return rowServer{m, link, link.Context(), func(err error) error { return d.blame(link.Close(err)) }, ready}, nil
}

// meetRows waits until both tables are hashed, and gives up as soon as either side fails.
func (d *difference) meetRows(ctx context.Context) (c *comparing, err error) {
	var server rowServer
	if d.theirs.local != nil {
		server = d.startLocalRows(ctx)
	} else if server, err = d.startRemoteRows(ctx); err != nil {
		return nil, err
	}
	c = &comparing{meeting: server.meeting}
	// A failure of the server is explained only below, so that the link is closed once.
	type outcome struct{ myErr, theirErr error }
	done := make(chan outcome, 1)
	go func() {
		myErr, theirErr := d.loadMyRows(ctx, server, c)
		done <- outcome{myErr, theirErr}
	}()
	var ended outcome
	select {
	case ended = <-done:
	case <-server.alive.Done():
		ended.theirErr = context.Cause(server.alive)
	}
	switch {
	case ended.myErr != nil:
		return nil, server.hangUp(ended.myErr)
	case ended.theirErr != nil:
		return nil, server.explain(ended.theirErr)
	}
	return c, nil
}

func (d *difference) loadMyRows(ctx context.Context, server rowServer, c *comparing) (myErr, theirErr error) {
	table, rowsGuess, err := openTable(ctx, d.mine, d.format, d.columns)
	if err != nil {
		return err, nil
	}
	return d.matchRows(table, rowsGuess, server.stream, c, server.ready)
}

// matchRows hashes MINE's rows under the server's columns, and waits until the server is ready.
func (d *difference) matchRows(table *diff.Table, rowsGuess int, stream io.Reader, c *comparing, ready func() error) (myErr, theirErr error) {
	heading, size, err := diff.ReceiveHeading(stream)
	if err != nil {
		return nil, err
	}
	c.headingSize = size
	if err := table.Match(heading); err != nil {
		return err, nil
	}
	c.side, err = table.Load(rowsGuess)
	if err != nil {
		return err, nil
	}
	c.comparison = table.Compare(storage)
	d.meter.begin("", "waiting for the other side")
	return nil, ready()
}
