package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/transport"
)

const keysStay = "no key is sent"

// tellWhatIsLearned is for both sides of a room, before anything about their keys is sent.
func tellWhatIsLearned(other, whatIsSent string) {
	notify("the %s learns which of its keys you have, and how many you have; the server learns the counts", other)
	notify("either can test guesses at your keys; %s", whatIsSent)
}

// meetRoom is the guest's side of a room.
func (x *intersection) meetRoom(ctx context.Context) (*meeting, error) {
	terms, err := x.describeRoom(ctx)
	if err == nil {
		err = x.adoptTerms(terms)
	}
	if err != nil {
		return nil, err
	}
	return x.joinRoom(ctx, func(*input.Records) error { return nil })
}

func (x *intersection) describeRoom(ctx context.Context) (transport.Terms, error) {
	terms, err := transport.DescribeRoom(ctx, transport.HTTPClient, x.theirs.url, x.limits)
	if err != nil {
		return terms, x.blame(err)
	}
	return terms, nil
}

// adoptTerms decides how MINE is read, and refuses what the host does not allow.
func (x *intersection) adoptTerms(terms transport.Terms) error {
	if !terms.SharesKeys && (x.printsTheirs() || x.sendsKeys()) {
		return x.blame(errors.New("this needs the host's keys; ask for a link from `setmeet invite --share-keys`"))
	}
	options := x.keyFlags.WithKeyOf(terms.KeyColumns, records.Input{Name: x.mine.Name, Directory: x.mine.IsDir()})
	if options.Key != x.keyFlags.Key {
		notify("using --key %s, as the host does", options.Key)
	} else if len(terms.KeyColumns) > 0 {
		// The two files may name one thing differently, so only the user can tell whether the keys agree.
		notify("the host's key is %s", strings.Join(terms.KeyColumns, ", then "))
	}
	asked, err := x.mine.Format(options, false)
	if err != nil {
		return err
	}
	x.format, err = adopt(asked.ForGuest(), terms.KeyRules, terms.KeyColumns)
	if err != nil {
		return x.blame(err)
	}
	return nil
}

// joinRoom takes the room's one place only after it has read MINE, so that a mistake in the
// input or the flags does not use up the link. Check is the rest of the reading.
func (x *intersection) joinRoom(ctx context.Context, check func(*input.Records) error) (*meeting, error) {
	whatIsSent := "none of yours is sent"
	if x.sendsKeys() {
		whatIsSent = "this --method also sends your keys to both"
	}
	tellWhatIsLearned("host", whatIsSent)

	mine, err := x.readWhileRoomWaits(ctx)
	if err == nil {
		err = check(mine)
	}
	if err != nil {
		return nil, err
	}
	x.meter.begin("", "waiting for the other side")
	// No token goes along: the link is enough, and its server may be a stranger's.
	link, err := transport.Dial(ctx, transport.HTTPClient, x.theirs.url, "", x.limits)
	if err != nil {
		return nil, x.blame(err)
	}
	// The link measures the way to the relay, and the host is taken to be as far beyond it.
	m := &meeting{mine: mine, link: link, roundTrip: func() time.Duration { return 2 * link.RoundTrip() }, hangUp: link.Close}
	if err := m.readOffer(link); err != nil {
		return nil, x.blame(link.Close(err))
	}
	return m, nil
}

// readWhileRoomWaits reads MINE, and gives up if the room has gone meanwhile.
func (x *intersection) readWhileRoomWaits(ctx context.Context) (*input.Records, error) {
	mine := x.load(ctx, x.format)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	gone := make(chan error, 1)
	go func() { gone <- transport.WatchRoom(ctx, transport.HTTPClient, x.theirs.url) }()
	select {
	case read := <-mine:
		return read.records, read.err
	case err := <-gone:
		return nil, x.blame(err)
	}
}
