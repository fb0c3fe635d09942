package lockbench

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/setmeet/setmeet/internal/lock/lockclient"
	"github.com/setmeet/setmeet/internal/lock/lockserver"
	"github.com/setmeet/setmeet/internal/server/store"
	"github.com/setmeet/setmeet/internal/transport"
)

// Methods are setmeet's two, and then the baselines.
var Methods = []Method{
	{
		Name: "direct", Start: startOurs("direct", "127.0.0.1:0"), Pairing: 3 * time.Millisecond,
		About: "direct is setmeet's lock with links between the peers, under TLS.",
	},
	{Name: "relay", Start: startOurs("relay", ""), About: "relay is setmeet's lock through the server's WebSockets, where each message crosses two links."},
	{
		Name: "ask-everyone", Start: startAskers,
		About: "ask-everyone is Ricart and Agrawala's algorithm on bare TCP, with no leases, no fences and no way to survive a failure.",
	},
	{
		Name: "central", Start: startCentral,
		About: "central is a coordinator with a queue, in the peers' process and on bare TCP. It too survives no failure.",
	},
}

// A Site is a setmeet server.
type Site struct {
	url          *url.URL
	token, about string
	close        func()
}

func openSite(against *url.URL, token string) (*Site, error) {
	if against != nil {
		return &Site{against, token, "setmeet's server is a process of its own.", func() {}}, nil
	}
	dir, err := os.MkdirTemp("", "setmeet-")
	if err != nil {
		return nil, err
	}
	records, err := store.Open(dir, 1)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(err, records.Close(), os.RemoveAll(dir))
	}
	hub, routes := lockserver.NewHub(records, slog.New(slog.DiscardHandler)), http.NewServeMux()
	routes.HandleFunc("/v1/locks/{name}/join", func(w http.ResponseWriter, r *http.Request) {
		if store.CheckLockName(r.PathValue("name")) != nil {
			http.NotFound(w, r)
		} else {
			_ = hub.Join(r.Context(), r.PathValue("name"), w, r) // the peer is told
		}
	})
	go http.Serve(listener, routes) //nolint:errcheck // it ends with the listener
	return &Site{url: &url.URL{Scheme: "http", Host: listener.Addr().String()}, about: "setmeet's server is in the peers' process.", close: func() {
		hub.Close()
		_, _, _ = listener.Close(), records.Close(), os.RemoveAll(dir) // nothing there is of use
	}}, nil
}

type ours struct{ *lockclient.Peer }

func (o ours) Lock(ctx context.Context) error {
	_, _, err := o.Peer.Lock(ctx)
	return err
}

func (o ours) Traffic() (messages, bytes int64) {
	t := o.Peer.Traffic()
	return t.Messages, t.Bytes
}

func startOurs(name, listen string) func(context.Context, *Site, int) ([]Contender, error) {
	return func(ctx context.Context, site *Site, peers int) (group []Contender, err error) {
		// A server keeps a lock's record for good, so the names are few. The lease is
		// long enough that no peer leaves while the other methods have their turns.
		config := lockclient.Config{
			HTTP: transport.HTTPClient, URL: site.url.JoinPath("v1", "locks", "setmeet-bench-"+name),
			Token: site.token, Limits: transport.DefaultLimits, TTL: 30 * time.Second, Listen: listen,
		}
		for range peers {
			peer, err := lockclient.New(config)
			if err != nil {
				return group, err
			}
			group = append(group, ours{peer})
			if err := peer.Join(ctx); err != nil {
				return group, err
			}
		}
		return group, nil
	}
}
