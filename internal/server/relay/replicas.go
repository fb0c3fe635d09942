package relay

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/transport"
)

// A guest may come to any replica. The room's id names the one that has the host, and the
// two then talk through the cluster. Nothing about a room is stored there.

// answerMax is how long one replica waits for a note from another.
const answerMax = 5 * time.Second

// A question opens a connection between replicas. With Join, the guest's frames follow it.
type question struct {
	ID   string `json:"id"`
	Join bool   `json:"join"`
	Hold bool   `json:"hold"`
}

// An answer follows a question without Join. It is empty if there is no such room.
type answer struct {
	Terms *transport.Terms `json:"terms"`
	Taken bool             `json:"taken"`
}

func addressOf(relayName string) string { return "rooms-" + relayName }

// isElsewhere reports whether an id may be another replica's. Only a well-formed one can
// become part of a subject in NATS.
func (r *Relay) isElsewhere(id string) bool {
	return r.cluster != nil && transport.RoomID.MatchString(id) && id[:nameSize] != r.name
}

func errUnanswered(err error) error {
	return fmt.Errorf("%w: the replica that has the room does not answer: %v", cluster.ErrUnavailable, err) //nolint:errorlint // Its kind means nothing to a caller.
}

// ask connects to the replica that has a room.
func (r *Relay) ask(ctx context.Context, q question) (net.Conn, error) {
	conn, err := r.cluster.Dial(ctx, addressOf(q.ID[:nameSize]))
	if errors.Is(err, cluster.ErrNoListener) {
		return nil, ErrNoRoom
	}
	if err != nil {
		return nil, err
	}
	if err := transport.SendNote(conn, q); err != nil {
		_ = conn.Close()
		return nil, errUnanswered(err)
	}
	return conn, nil
}

func (r *Relay) describeElsewhere(ctx context.Context, id string, hold bool) (transport.Terms, error) {
	conn, err := r.ask(ctx, question{ID: id, Hold: hold})
	if err != nil {
		return transport.Terms{}, err
	}
	defer conn.Close()
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer stop()
	limit := answerMax
	if hold {
		limit += holdMax
	}
	var a answer
	err = receiveWithin(limit, conn, &a)
	switch {
	case ctx.Err() != nil:
		return transport.Terms{}, ctx.Err()
	case err != nil:
		return transport.Terms{}, errUnanswered(err)
	case a.Taken:
		return transport.Terms{}, ErrTaken
	case a.Terms == nil:
		return transport.Terms{}, ErrNoRoom
	}
	return *a.Terms, nil
}

func receiveWithin(limit time.Duration, conn net.Conn, note any) error {
	timer := time.AfterFunc(limit, func() { _ = conn.Close() })
	defer timer.Stop()
	return transport.ReceiveNote(conn, note)
}

func (r *Relay) answerReplicas(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go r.answerReplica(conn)
	}
}

func (r *Relay) answerReplica(conn net.Conn) {
	var q question
	err := receiveWithin(answerMax, conn, &q)
	if err == nil && q.Join {
		r.seat(q.ID, conn)
		return
	}
	defer conn.Close()
	if err != nil {
		return
	}
	// The replica that asked sends nothing more, so this read ends when it hangs up.
	asking, hungUp := context.WithCancel(context.Background())
	go func() {
		_, _ = conn.Read(make([]byte, 1))
		hungUp()
	}()
	terms, err := r.describeHere(asking, q.ID, q.Hold)
	a := answer{Taken: errors.Is(err, ErrTaken)}
	if err == nil {
		a.Terms = &terms
	}
	_ = transport.SendNote(conn, a) // The replica that asked reports a failure.
}
