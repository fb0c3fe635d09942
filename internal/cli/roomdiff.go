package cli

import (
	"context"
	"errors"

	"github.com/setmeet/setmeet/internal/diff"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// A room's first session is always over keys, so what the host prints does not depend on the
// guest's command. A diff of tables or trees then asks for a second one, over whole records.

// A diffRequest is the note that asks for the second session. It is empty for trees.
type diffRequest struct {
	Columns       string `json:"columns,omitempty"`
	IgnoreColumns string `json:"ignore_columns,omitempty"`
	Trim          bool   `json:"trim,omitempty"`
}

// serveDiff waits until the guest hangs up or asks for more. The host has its own result by
// now, so a failure is only the guest's.
func (h *hosting) serveDiff(ctx context.Context, host *transport.Host, mine *input.Records, terms transport.Terms) {
	var request diffRequest
	err := transport.ReceiveNote(host, &request)
	if err != nil || !terms.WholeRecords {
		return
	}
	notify("the guest asks for a diff, which fetches the records that differ")
	side, err := h.wholeRecords(ctx, host, mine, request)
	if err != nil {
		_ = host.Refuse(err)
	} else {
		_, err = h.serve(host, side)
	}
	if err != nil {
		notify("the guest's diff did not finish: %v", session.ExplainEnding(err))
		return
	}
	_, _ = host.ReadFrame() // The guest hangs up first, once it has the last message.
}

func (h *hosting) wholeRecords(ctx context.Context, host *transport.Host, mine *input.Records, request diffRequest) (session.Side, error) {
	if h.mine.IsDir() {
		both, err := mine.ByBoth(ctx)
		if err != nil {
			return session.Side{}, err
		}
		return both.Side(), nil
	}
	columns := diff.Selection{Only: request.Columns, Ignored: request.IgnoreColumns, Trim: request.Trim}
	// The guest gets to see an error, and need not learn the file's name from it.
	table, err := diff.OpenTable("THEIRS", mine, mine.Header, h.format, columns)
	if err != nil {
		return session.Side{}, err
	}
	if err := table.Heading().Send(host); err != nil {
		return session.Side{}, err
	}
	return table.Load(int(mine.Count + mine.Keyless))
}

// meetInRoom compares whole records if both sides have them, and otherwise keys.
func (d *difference) meetInRoom(ctx context.Context) (*comparing, error) {
	terms, err := d.describeRoom(ctx)
	if err != nil {
		return nil, err
	}
	byBoth := d.mine.IsDir() && terms.WholeRecords && (d.keyFlags.By == "" || d.keyFlags.By == keys.ByBoth.String())
	if byBoth {
		d.keyFlags.By = "" // The first session is by content.
	}
	if err := d.adoptTerms(terms); err != nil {
		return nil, err
	}
	d.roomHasRows = terms.WholeRecords && d.format.Files == 0
	if err := d.adoptColumnFlags(); err != nil {
		return nil, err
	}
	var table *diff.Table
	m, err := d.joinRoom(ctx, func(mine *input.Records) (err error) {
		if d.comparesRows() {
			table, err = diff.OpenTable(d.mine.Name, mine, mine.Header, d.format, d.columns)
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case byBoth:
		return d.meetTreeInRoom(ctx, m)
	case d.comparesRows():
		return d.meetRowsInRoom(m, table)
	}
	return d.compareKeys(m)
}

// askForRecords holds the session that is for the host, and asks for the next.
func (d *difference) askForRecords(m *meeting) (*intersect.Result, error) {
	first, err := m.mine.Side().Intersect(m.offer, d.options(m, nil))
	if err != nil {
		return nil, err
	}
	request := diffRequest{Columns: d.columns.Only, IgnoreColumns: d.columns.Ignored, Trim: d.columns.Trim}
	return first, transport.SendNote(m.link, request)
}

func (d *difference) meetTreeInRoom(ctx context.Context, m *meeting) (*comparing, error) {
	first, err := d.askForRecords(m)
	if err == nil {
		m.mine, err = m.mine.ByBoth(ctx)
	}
	if err == nil {
		m.offer, err = intersect.ReadOffer(m.link)
	}
	if err != nil {
		return nil, d.blame(m.hangUp(err))
	}
	d.format.Files = keys.ByBoth
	c, err := d.compareKeys(m)
	if err != nil {
		return nil, err
	}
	c.earlier = *first
	return c, nil
}

func (d *difference) meetRowsInRoom(m *meeting, table *diff.Table) (*comparing, error) {
	first, err := d.askForRecords(m)
	if err != nil {
		return nil, d.blame(m.hangUp(err))
	}
	c := &comparing{meeting: m, earlier: *first}
	ready := func() error { return m.readOffer(m.link) }
	err = d.matchRows(table, int(m.mine.Count+m.mine.Keyless), m.link, c, ready)
	theirs, isTheirs := errors.AsType[theirError](err)
	switch {
	case isTheirs:
		return nil, d.blame(m.hangUp(theirs.error))
	case err != nil:
		return nil, m.hangUp(err)
	}
	return c, nil
}
