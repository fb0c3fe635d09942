package lockserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

// joinMax is how long a link may take to say hello, and then to join.
const joinMax = 10 * time.Second

type socketLink struct{ *transport.LockSocket }

func (s socketLink) Tell(notice lockproto.Notice) { s.SendJSON(notice) }

func (r *Refusal) notice() lockproto.Notice {
	return lockproto.Notice{Error: r.Detail, Status: r.Status}
}

// Join connects a WebSocket to a lock until either ends it, or ctx does. It returns
// what went wrong, of which a client that hangs up is nothing.
func (h *Hub) Join(ctx context.Context, name string, w http.ResponseWriter, request *http.Request) error {
	socket, err := transport.AcceptLock(w, request)
	if err != nil {
		return err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, socket.Close)()
	if err = h.serve(ctx, name, socket); errors.Is(err, wire.ErrHangUp) {
		return nil
	}
	return err
}

func (h *Hub) serve(ctx context.Context, name string, socket *transport.LockSocket) error {
	// fail tells the client why, before anything can close its link.
	fail := func(err error, otherwise *Refusal) error {
		socket.SendJSON(cmp.Or(passing(err), otherwise).notice())
		return err
	}
	var hello lockproto.Hello
	slow := time.AfterFunc(joinMax, socket.Abort)
	err := socket.ReceiveJSON(&hello)
	if slow.Stop(); err != nil {
		return fail(err, refuse(http.StatusBadRequest, "%v", err))
	}
	port, err := h.Attach(name, hello, socketLink{socket})
	if err != nil {
		return fail(err, refuse(http.StatusInternalServerError, "the lock's record cannot be read; the server's log says why"))
	}
	defer port.Detach()
	defer time.AfterFunc(joinMax, func() {
		if !port.settled() {
			socket.Abort()
		}
	}).Stop()
	pace := policyOf(name).pace
	for limiter := rate.NewLimiter(pace, 100); err == nil; {
		if err = pass(socket, port); err == nil && pace != rate.Inf {
			_ = limiter.Wait(ctx) // the end of ctx closes the socket
		}
	}
	return fail(err, refuse(http.StatusBadRequest, "%v", err))
}

func pass(socket *transport.LockSocket, port *Port) error {
	data, text, err := socket.Receive()
	if err != nil {
		return err
	}
	if !text {
		return port.Receive(data)
	}
	var view lockproto.View
	if json.Unmarshal(data, &view) != nil {
		return wire.Malformed("a text message that is not a view")
	}
	port.Show(view)
	return nil
}
