package lockserver

import (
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

const (
	// joinMax is how long a link may take to say hello, and then to join.
	joinMax = 10 * time.Second
	// messageBurst is how many messages a link may send at once, beyond its rate.
	messageBurst = 100
)

// A socketLink is a link on a WebSocket.
type socketLink struct{ *transport.LockSocket }

func (s socketLink) Tell(notice lockproto.Notice) { s.SendJSON(notice) }

// Join connects a WebSocket to a lock until either ends it, or ctx does. It returns
// what went wrong. A client that hangs up is no error.
func (h *Hub) Join(ctx context.Context, name string, w http.ResponseWriter, request *http.Request) error {
	socket, err := transport.AcceptLock(w, request)
	if err != nil {
		return err
	}
	defer socket.Close()
	stopWatching := context.AfterFunc(ctx, socket.Close)
	defer stopWatching()

	err = h.serve(ctx, name, socket)
	if errors.Is(err, wire.ErrHangUp) {
		return nil
	}
	return err
}

// serve tells the client of any failure itself, before detaching the port closes the link.
func (h *Hub) serve(ctx context.Context, name string, socket *transport.LockSocket) error {
	hello, err := readHello(socket)
	if err != nil {
		socket.SendJSON(refusalFor(err, badRequest(err)).notice())
		return err
	}
	port, err := h.attach(name, hello, socketLink{socket})
	if err != nil {
		socket.SendJSON(refusalFor(err, errCannotLoad).notice())
		return err
	}
	defer port.detach()
	joinTimeout := time.AfterFunc(joinMax, func() {
		if !port.hasPurpose() {
			socket.Abort()
		}
	})
	defer joinTimeout.Stop()

	err = readMessages(ctx, socket, port, limitsOf(name).messageRate)
	socket.SendJSON(refusalFor(err, badRequest(err)).notice())
	return err
}

func badRequest(err error) *Refusal { return refuse(http.StatusBadRequest, "%v", err) }

func readHello(socket *transport.LockSocket) (lockproto.Hello, error) {
	timeout := time.AfterFunc(joinMax, socket.Abort)
	defer timeout.Stop()
	var hello lockproto.Hello
	err := socket.ReceiveJSON(&hello)
	return hello, err
}

// readMessages hands a socket's messages to its port, and returns why it stopped.
func readMessages(ctx context.Context, socket *transport.LockSocket, port *port, messageRate rate.Limit) error {
	limiter := rate.NewLimiter(messageRate, messageBurst)
	for {
		if err := readMessage(socket, port); err != nil {
			return err
		}
		if messageRate != rate.Inf {
			_ = limiter.Wait(ctx) // The end of ctx closes the socket.
		}
	}
}

func readMessage(socket *transport.LockSocket, port *port) error {
	data, isText, err := socket.Receive()
	if err != nil {
		return err
	}
	if !isText {
		return port.receive(data)
	}
	var view lockproto.View
	if err := json.Unmarshal(data, &view); err != nil {
		return wire.Malformed("a text message that is not a view")
	}
	port.show(view)
	return nil
}
