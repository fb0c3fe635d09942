package lockbench

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"

	"github.com/setmeet/setmeet/internal/lock/lockserver"
	"github.com/setmeet/setmeet/internal/server/store"
)

// A Server is the setmeet server that coordinates setmeet's own locks.
type Server struct {
	url   *url.URL
	token string
	about string // It is a sentence for the report, on where the server ran.
	close func()
}

// openServer returns the given server, or starts one in this process if that is nil.
func openServer(against *url.URL, token string) (*Server, error) {
	if against != nil {
		return &Server{url: against, token: token, about: "setmeet's server is a process of its own.", close: func() {}}, nil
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
	hub := lockserver.NewHub(records, slog.New(slog.DiscardHandler))
	routes := http.NewServeMux()
	routes.HandleFunc("/v1/locks/{name}/join", func(w http.ResponseWriter, r *http.Request) {
		name := r.PathValue("name")
		if store.CheckLockName(name) != nil {
			http.NotFound(w, r)
			return
		}
		_ = hub.Join(r.Context(), name, w, r) // The peer is told of any failure.
	})
	go http.Serve(listener, routes) //nolint:errcheck // It ends when the listener closes.
	return &Server{
		url:   &url.URL{Scheme: "http", Host: listener.Addr().String()},
		about: "setmeet's server is in the peers' process.",
		close: func() {
			// Nothing in the directory is of further use, so no failure matters.
			hub.Close()
			_ = listener.Close()
			_ = records.Close()
			_ = os.RemoveAll(dir)
		},
	}, nil
}
