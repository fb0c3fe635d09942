package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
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
	x.format, err = adoptFrom("host", asked, terms.KeyRules, terms.KeyColumns)
	if err != nil {
		return x.blame(err)
	}
	return nil
}

// joinRoom takes the room's one place only after it has read a file, so that a mistake in the
// file or the flags does not use up the link. A pipe can be read only once, so it waits for the place.
// Check is the rest of the reading, and runs on MINE once that is loaded.
func (x *intersection) joinRoom(ctx context.Context, check func(*input.Records) error) (*meeting, error) {
	whatIsSent := "none of yours is sent"
	if x.sendsKeys() {
		whatIsSent = "this --method also sends your keys to both"
	}
	tellWhatIsLearned("host", whatIsSent)

	load := func() (*input.Records, error) {
		read := <-x.load(ctx, x.format)
		if read.err != nil {
			return nil, read.err
		}
		return read.records, check(read.records)
	}
	if x.mine.IsFile() || x.mine.IsDir() {
		read := x.whileRoomWaits(ctx, inBackground(load))
		if read.err != nil {
			return nil, read.err
		}
		load = func() (*input.Records, error) { return read.records, nil }
	}
	// No token goes along: the link is enough, and its server may be a stranger's.
	link, err := transport.Dial(ctx, transport.HTTPClient, x.theirs.url, "", x.limits)
	if err != nil {
		return nil, x.blame(err)
	}
	// The link measures the way to the relay, and the host is taken to be as far beyond it.
	m := &meeting{link: link, roundTrip: func() time.Duration { return 2 * link.RoundTrip() }, hangUp: link.Close}
	return m, x.await(m, inBackground(load), link, func() (err error) {
		m.offer, err = intersect.ReadOffer(link)
		return err
	})
}

// whileRoomWaits waits until MINE is read, and gives up if the room has gone meanwhile.
func (x *intersection) whileRoomWaits(ctx context.Context, mine <-chan loaded) loaded {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	gone := make(chan error, 1)
	go func() { gone <- transport.WatchRoom(ctx, transport.HTTPClient, x.theirs.url) }()
	select {
	case read := <-mine:
		return read
	case err := <-gone:
		return loaded{err: x.blame(err)}
	}
}
