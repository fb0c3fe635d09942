// Package client calls a setmeet server: it stores sets there, intersects with
// them, takes its locks, and runs and keeps benchmarks there.
package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"github.com/setmeet/setmeet/internal/oserror"
	"github.com/setmeet/setmeet/internal/transport"
)

// Options adjust a Client.
type Options struct {
	// Token is the server's access token, if it needs one.
	Token string

	// Timeout is how long the server may show no sign of life: 30 seconds if zero,
	// and no limit if negative. A server that is busy with a large set does show them.
	Timeout time.Duration

	// HTTPClient replaces the default, say to trust a private certificate.
	HTTPClient *http.Client
}

// A Client is for one server. Any number of goroutines may use it at once.
type Client struct {
	server *url.URL
	token  string
	limits transport.Limits
	// Sessions need the connection itself, and the rest want compressed answers.
	direct, compressed *http.Client
}

// New returns the client of a server such as "http://127.0.0.1:8080".
func New(server string, options Options) (*Client, error) {
	u, err := url.Parse(server)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" {
		return nil, errors.New("a server's URL looks like http://HOST:PORT")
	}
	c := &Client{
		server: u, token: options.Token,
		limits: transport.Limits{Silence: cmp.Or(options.Timeout, transport.DefaultLimits.Silence)},
		direct: transport.WithoutRedirects(cmp.Or(options.HTTPClient, transport.HTTPClient)),
	}
	c.compressed = new(*c.direct)
	c.compressed.Transport = gzhttp.Transport(cmp.Or(c.direct.Transport, http.DefaultTransport))
	return c, transport.CheckToken(c.token)
}

func (c *Client) setURL(name string) (*url.URL, error) { return c.urlOf("set", name) }

// urlOf keeps a name from reaching any other route.
func (c *Client) urlOf(kind, name string) (*url.URL, error) {
	if strings.Trim(name, ".") == "" || strings.ContainsAny(name, "/%") {
		return nil, fmt.Errorf("%q cannot name a %s", name, kind)
	}
	return c.server.JoinPath("v1", kind+"s", name), nil
}

// do returns a successful response, whose Body must be closed.
func (c *Client) do(ctx context.Context, method string, to *url.URL, header http.Header, body io.Reader) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	request, err := http.NewRequestWithContext(ctx, method, to.String(), body)
	if err != nil {
		cancel(nil)
		return nil, err
	}
	request.Header = header
	_ = transport.Authorize(header, c.token) // New has checked it.
	// Otherwise net/http would wait for a Read that blocks.
	if closer, ok := body.(io.Closer); ok {
		context.AfterFunc(ctx, func() { _ = closer.Close() })
	}
	go c.watch(ctx, cancel)
	response, err := c.compressed.Do(request)
	if err != nil {
		defer cancel(nil)
		return nil, exported(cmp.Or(context.Cause(ctx), transport.RequestError(err)))
	}
	response.Body = &cancellingBody{response.Body, ctx, cancel}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, exported(transport.ResponseError(response))
	}
	return response, nil
}

// watch ends a call if the server stops answering altogether. The call's own
// silence proves nothing, since a large set takes minutes to prepare.
func (c *Client) watch(ctx context.Context, cancel context.CancelCauseFunc) {
	for half := c.limits.Silence / 2; half > 0; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(half):
		}
		probing, stop := context.WithTimeout(ctx, half)
		request, _ := http.NewRequestWithContext(probing, http.MethodHead, c.server.JoinPath("healthz").String(), nil) // the call's URL parsed
		// Even a refusal is a sign of life: a server that is shutting down finishes its work.
		if response, err := c.direct.Do(request); err == nil {
			_ = response.Body.Close()
		} else if probing.Err() != nil && !oserror.ConnectionRefused(err) {
			cancel(c.limits.ErrSilent())
		}
		stop()
	}
}

// A cancellingBody ends its call's context when it is closed.
type cancellingBody struct {
	io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func (w *cancellingBody) Read(p []byte) (int, error) {
	n, err := w.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a Reader's end is never wrapped
		err = exported(cmp.Or(context.Cause(w.ctx), transport.RequestError(err)))
	}
	return n, err
}

func (w *cancellingBody) Close() error {
	defer w.cancel(nil)
	return w.ReadCloser.Close()
}

// call decodes a successful answer into result.
func (c *Client) call(ctx context.Context, method string, to *url.URL, header http.Header, body io.Reader, result any) error {
	response, err := c.do(ctx, method, to, header, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch {
	case result == nil && response.StatusCode == http.StatusNoContent:
		return nil
	case result == nil || response.Header.Get("Content-Type") != "application/json":
		return exported(transport.ResponseError(response))
	}
	return json.NewDecoder(io.LimitReader(response.Body, 256<<20)).Decode(result)
}
