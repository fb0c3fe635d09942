package transport

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/setmeet/setmeet/internal/wire"
)

// HTTPClient is for every request to a server.
var HTTPClient = &http.Client{Transport: &http.Transport{
	Proxy:           http.ProxyFromEnvironment,
	DialContext:     dialPatiently,
	IdleConnTimeout: 10 * time.Second,
}}

// dialPatiently gives a server that a script has only just started some time to listen.
func dialPatiently(ctx context.Context, network, address string) (net.Conn, error) {
	for pause := 2 * time.Millisecond; ; pause *= 2 {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if !errors.Is(err, syscall.ECONNREFUSED) || pause > time.Second {
			return conn, err
		}
		time.Sleep(pause)
	}
}

// A StatusError is an HTTP response that refused a request, or was not setmeet's.
type StatusError struct {
	Status int
	Detail string // safe to print
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s (%d %s)", e.Detail, e.Status, http.StatusText(e.Status))
}

// ResponseError explains a response that is not the one expected.
func ResponseError(response *http.Response) *StatusError {
	e := &StatusError{response.StatusCode, "the answer is not a setmeet server's; check the URL and any proxy on the way"}
	switch kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind {
	case "application/problem+json":
		var problem struct{ Detail string }
		if json.NewDecoder(io.LimitReader(response.Body, 4096)).Decode(&problem) == nil && problem.Detail != "" {
			e.Detail = wire.Printable(problem.Detail)
		}
	case "text/html":
		e.Detail = "the answer is an HTML page, not a setmeet server's; check the URL and any proxy on the way"
	}
	return e
}
