package relay

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

// errLeft also ends every room whose session has succeeded, since the relay cannot tell.
var errLeft = session.Ending(session.PeerLeft, "the other side has left")

// An Outcome is what may be logged of a room.
type Outcome struct {
	// Bytes were passed on, in both directions.
	Bytes int64
	// Ending is the relay's own word on why the room ended, and never a peer's.
	Ending error
}

// splice passes frames between two links until one of them ends or a limit is reached. It then
// tells both why, and closes them.
func (r *Relay) splice(ctx context.Context, a, b *transport.Link) Outcome {
	if r.limits.Total > 0 {
		var cancel context.CancelFunc
		tooLong := session.Ending(session.RoomLimit, "the room is past the server's limit of %v (--max-time)", r.limits.Total)
		ctx, cancel = context.WithTimeoutCause(ctx, r.limits.Total, tooLong)
		defer cancel()
	}
	var passed atomic.Int64
	ended := make(chan error, 2)
	go func() { ended <- r.pass(a, b, &passed) }()
	go func() { ended <- r.pass(b, a, &passed) }()
	var ending error
	select {
	case ending = <-ended:
	case <-ctx.Done():
		ending = endingOf(ctx)
	}

	// What a peer said goes on as it is. It may quote its input, so it stays out of the log.
	told := ending
	said, isPeers := errors.AsType[wire.PeerError](ending)
	if isPeers {
		told = errors.New(string(said))
		ending = errLeft
	}
	var goodbyes sync.WaitGroup
	for _, link := range []*transport.Link{a, b} {
		goodbyes.Go(func() { _ = link.Refuse(told) })
	}
	goodbyes.Wait()
	return Outcome{Bytes: passed.Load(), Ending: ending}
}

// pass sends one side's frames to the other, and returns why they came to an end.
func (r *Relay) pass(from, to *transport.Link, passed *atomic.Int64) error {
	for {
		frame, err := from.ReadFrame()
		if err != nil {
			return r.explain(err)
		}
		if passed.Add(int64(len(frame))) > r.limits.Bytes {
			return session.Ending(session.RoomLimit, "the room is past the server's limit of %s (--max-room-bytes)",
				humanize.IBytes(uint64(r.limits.Bytes)))
		}
		// A side that cannot be written to has gone. The other direction reports that, once it
		// has passed on all that the side sent.
		_, _ = to.Write(frame)
	}
}

func (r *Relay) explain(err error) error {
	known, isKnown := errors.AsType[*failure.Error](err)
	switch {
	case errors.As(err, new(wire.PeerError)):
		return err
	case isKnown && known.Code == transport.CodeSilent:
		return session.Ending(session.PeerLeft, "one side has shown no sign of life for %v", r.limits.Silence)
	}
	return errLeft
}
