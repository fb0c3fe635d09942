package transport

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/oserror"
	"github.com/setmeet/setmeet/internal/wire"
)

// HTTPClient is for every request to a server.
var HTTPClient = WithoutRedirects(&http.Client{Transport: &http.Transport{
	Proxy:                 http.ProxyFromEnvironment,
	DialContext:           dialPatiently,
	TLSClientConfig:       TLSConfig,
	IdleConnTimeout:       10 * time.Second,
	ExpectContinueTimeout: time.Second,
}})

// WithoutRedirects returns a copy of client that follows none. net/http would
// turn a redirected write into a GET, whose success would pass for the write's.
func WithoutRedirects(client *http.Client) *http.Client {
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &direct
}

// CheckToken refuses what a header could not carry unchanged.
func CheckToken(token string) error {
	if token != strings.TrimSpace(token) || strings.ContainsFunc(token, unicode.IsControl) {
		return errors.New("a token cannot hold a line end or a control character, or have a space at either end")
	}
	return nil
}

// Authorize adds the token, if there is one.
func Authorize(header http.Header, token string) error {
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return CheckToken(token)
}

// RequestError explains a request that got no response.
func RequestError(err error) error {
	var failed *url.Error
	var network *net.OpError
	switch {
	case errors.As(err, &network) && network.Op == "dial":
		return fmt.Errorf("cannot connect: %w", network)
	case isUntrusted(err) && errors.As(err, &failed):
		return fmt.Errorf("%w: %w", failed.Err, errUntrusted)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return wire.ErrHangUp
	case errors.As(err, &failed):
		return failed.Err
	}
	return err
}

// dialPatiently gives a server that a script has only just started some time to listen.
func dialPatiently(ctx context.Context, network, address string) (net.Conn, error) {
	// Attempts are not counted, because on Windows a single refusal can take seconds.
	giveUp := time.Now().Add(1500 * time.Millisecond)
	for pause := 2 * time.Millisecond; ; pause *= 2 {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if !oserror.ConnectionRefused(err) || time.Now().Add(pause).After(giveUp) {
			return conn, err
		}
		time.Sleep(pause)
	}
}

// A StatusError is an HTTP response that refused a request, or was not setmeet's.
type StatusError struct {
	Status int
	Detail string // safe to print
	// Problem has the code of setmeet's problem document, and the rest if an input was refused.
	// Its texts are safe to print too.
	Problem failure.Error
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s (%d %s)", e.Detail, e.Status, http.StatusText(e.Status))
}

// proxyHints explain the statuses that a reverse proxy gives by itself.
var proxyHints = map[int]string{
	http.StatusRequestEntityTooLarge: "a proxy on the way refuses a request this large; in nginx, set `client_max_body_size 0`",
	http.StatusBadGateway:            "a proxy on the way got no answer from the server",
	http.StatusGatewayTimeout:        "a proxy on the way gave up waiting for the server; in nginx, raise `proxy_read_timeout`",
}

// ResponseError explains a response that is not the one expected.
func ResponseError(response *http.Response) *StatusError {
	e := &StatusError{Status: response.StatusCode, Detail: "the answer is not a setmeet server's; check the URL and any proxy on the way"}
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch kind {
	case "application/problem+json":
		var problem struct {
			Detail, Cause, Advice string
			Code                  failure.Code
			Line                  int64
		}
		if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&problem) == nil && problem.Detail != "" {
			e.Detail = wire.Printable(problem.Detail)
			e.Problem = failure.Error{
				Code:   problem.Code,
				Line:   problem.Line,
				Cause:  wire.Printable(problem.Cause),
				Advice: wire.Printable(problem.Advice),
			}
		}
	case "":
		if start, _ := io.ReadAll(io.LimitReader(response.Body, 100)); bytes.Contains(start, []byte("HTTPS server")) {
			e.Detail = "the server speaks TLS; use https://"
		}
	case "text/html":
		e.Detail = "the answer is an HTML page, not a setmeet server's; check the URL and any proxy on the way"
	}
	if hint, known := proxyHints[e.Status]; known && kind != "application/problem+json" {
		e.Detail = hint
	}
	if to, err := response.Location(); err == nil {
		e.Detail = "the answer is a redirect; if you trust it, use " + to.Redacted()
	}
	return e
}
