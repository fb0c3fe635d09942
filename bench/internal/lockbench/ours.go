package lockbench

import (
	"context"
	"time"

	"github.com/setmeet/setmeet/internal/lock/lockclient"
	"github.com/setmeet/setmeet/internal/transport"
)

var direct = Method{
	Name:        "direct",
	About:       "direct is setmeet's lock with links between the peers, under TLS.",
	Start:       startOurs("direct", "127.0.0.1:0"),
	ConnectTime: 3 * time.Millisecond,
}

var relay = Method{
	Name:  "relay",
	About: "relay is setmeet's lock through the server's WebSockets, where each message crosses two links.",
	Start: startOurs("relay", ""),
}

// An ourPeer is a member of setmeet's lock.
type ourPeer struct{ *lockclient.Peer }

func (o ourPeer) Lock(ctx context.Context) error {
	_, _, err := o.Peer.Lock(ctx)
	return err
}

func (o ourPeer) Traffic() (messages, bytes int64) {
	t := o.Peer.Traffic()
	return t.Messages, t.Bytes
}

// startOurs returns a Method.Start. Its peers take direct links at the address
// listen, or use the relay if that is empty.
func startOurs(name, listen string) func(context.Context, *Server, int) ([]Peer, error) {
	return func(ctx context.Context, server *Server, peers int) (group []Peer, err error) {
		// A server keeps a lock's record for good, so the names are few. The lease is
		// long enough that no peer leaves while the other methods have their turns.
		config := lockclient.Config{
			HTTP:   transport.HTTPClient,
			URL:    server.url.JoinPath("v1", "locks", "setmeet-bench-"+name),
			Token:  server.token,
			Limits: transport.DefaultLimits,
			TTL:    30 * time.Second,
			Listen: listen,
		}
		for range peers {
			peer, err := lockclient.New(config)
			if err != nil {
				return group, err
			}
			group = append(group, ourPeer{peer})
			if err := peer.Join(ctx); err != nil {
				return group, err
			}
		}
		return group, nil
	}
}
