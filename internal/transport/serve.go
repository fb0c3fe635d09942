package transport

import (
	"context"
	"io"

	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect"
)

// Serve runs the server's side of a session, and closes the link.
func (l *Link) Serve(set *intersect.Set, options intersect.Options) (*intersect.Result, error) {
	result, err := intersect.Serve(l, set, options)
	if err != nil {
		return nil, l.Refuse(err)
	}
	// The client hangs up first. Were a keepalive to meet a closed socket, the
	// reset could destroy the last message before the client has read it.
	_, _ = await(l, l.frames)
	return result, l.Close(nil)
}

// Refuse tells the client why there will be no result, and closes the link.
func (l *Link) Refuse(reason error) error {
	briefly(l.sendSoon(wire.ErrorFrame(reason)))
	return l.Close(reason)
}

// Over returns the link on a process's standard input and output.
func Over(ctx context.Context, in io.Reader, out io.Writer, limits Limits) *Link {
	return newLink(ctx, stdio{in, out}, limits)
}

type stdio struct {
	io.Reader
	io.Writer
}

func (stdio) finish(reason error) error { return reason }
