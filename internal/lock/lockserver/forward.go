package lockserver

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/transport"
)

const protocolHeader = "Sec-WebSocket-Protocol"

// A forwarder sends requests to the replica in charge of a lock. They are HTTP over
// the cluster's own connections, and the host in their URL is that replica's term.
type forwarder struct{ transport *http.Transport }

func newForwarder(c *cluster.Cluster) *forwarder {
	return &forwarder{&http.Transport{
		DisableKeepAlives:     true,
		ResponseHeaderTimeout: 5 * time.Second,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			term, _, _ := strings.Cut(address, ":")
			return c.Dial(ctx, term)
		},
	}}
}

// join passes a member's WebSocket through to a term, and returns when it ends.
func (f *forwarder) join(ctx context.Context, term, name string, w http.ResponseWriter, request *http.Request) error {
	var failure error
	proxy := &httputil.ReverseProxy{
		Transport: f.transport,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.Out.URL = &url.URL{Scheme: "http", Host: term, Path: "/join/" + name}
			p.Out.Host = ""
			// No secret has any business in NATS, and a browser's token is among the subprotocols.
			p.Out.Header.Del("Authorization")
			p.Out.Header.Del("Cookie")
			if p.Out.Header.Get(protocolHeader) != "" {
				p.Out.Header.Set(protocolHeader, transport.Subprotocol)
			}
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { failure = errSilent },
	}
	proxy.ServeHTTP(w, request.WithContext(ctx))
	return failure
}

// call decodes a term's JSON answer to one of the forwardedRoutes.
func (f *forwarder) call(ctx context.Context, term, path string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+term+path, nil)
	if err != nil {
		return err
	}
	response, err := f.transport.RoundTrip(request)
	if err != nil {
		return errSilent
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(answer); err != nil {
		return errSilent
	}
	return nil
}

// forwardedRoutes answer other replicas, which have checked who is asking. A failure
// leaves the answer empty, which the other replica reports as errSilent.
func forwardedRoutes(ctx context.Context, hub *Hub) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/list", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(hub.InUse())
	})
	mux.HandleFunc("/status/{name}", func(w http.ResponseWriter, request *http.Request) {
		status, err := hub.Status(ctx, request.PathValue("name"))
		if err == nil {
			_ = json.NewEncoder(w).Encode(status)
		}
	})
	mux.HandleFunc("/revoke/{name}", func(w http.ResponseWriter, request *http.Request) {
		var refusal *Refusal // It stays nil on success.
		if err := hub.Revoke(ctx, request.PathValue("name")); err != nil {
			refusal = refusalFor(err, errCannotLoad)
		}
		_ = json.NewEncoder(w).Encode(refusal)
	})
	mux.HandleFunc("/join/{name}", func(w http.ResponseWriter, request *http.Request) {
		name := request.PathValue("name")
		if err := hub.Join(ctx, name, w, request); err != nil {
			hub.logger.Warn("a forwarded link has failed", "lock", name, "error", err)
		}
	})
	return mux
}
