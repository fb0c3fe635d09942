package runqueue

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

const (
	pollEvery     = 300 * time.Millisecond
	responseBytes = 256 << 20 // It is the most that is read of a response.
)

// Submit has a server carry out a run, and waits for the result. If ctx ends first,
// it cancels the run.
func Submit(ctx context.Context, server *url.URL, token string, request bench.Request, progress bench.Progress) (*bench.Run, error) {
	// The calls outlast ctx, so that the run's id is known and the run can be cancelled.
	calls := context.WithoutCancel(ctx)
	remote := remoteQueue{server: server, token: token}
	body, _ := json.Marshal(request) // It has only plain fields.
	s, err := remote.status(calls, http.MethodPost, "", body)
	if err != nil {
		return nil, err
	}
	path := "/" + url.PathEscape(s.ID)
	for s.Active() {
		if ctx.Err() != nil {
			_, err := remote.call(calls, http.MethodDelete, path, nil)
			return nil, cmp.Or(err, errCancelled)
		}
		progress(s.Progress, wire.Printable(cmp.Or(s.Doing, s.Status)))
		time.Sleep(pollEvery)
		s, err = remote.status(calls, http.MethodGet, path, nil)
		if err != nil {
			return nil, err
		}
	}
	if s.Status != Done {
		message := fmt.Sprintf("the run %s reads %s: %s", s.ID, s.Status, cmp.Or(s.Error, "by request"))
		return nil, errors.New(wire.Printable(message))
	}
	result, err := remote.call(calls, http.MethodGet, path+"/report?format=json", nil)
	if err != nil {
		return nil, err
	}
	return bench.ParseRun(result)
}

// A remoteQueue calls the routes under a server's /v1/runs.
type remoteQueue struct {
	server *url.URL
	token  string
}

// status makes a call whose response is a Status.
func (q remoteQueue) status(ctx context.Context, method, path string, body []byte) (Status, error) {
	var s Status
	response, err := q.call(ctx, method, path, body)
	if err == nil {
		err = json.Unmarshal(response, &s)
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w", q.server.Redacted(), err)
	}
	return s, nil
}

func (q remoteQueue) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, transport.DefaultLimits.Silence, transport.DefaultLimits.ErrSilent())
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, q.server.JoinPath("v1", "runs").String()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if err := transport.Authorize(request.Header, q.token); err != nil {
		return nil, err
	}
	response, err := transport.HTTPClient.Do(request)
	if err != nil {
		return nil, transport.RequestError(err)
	}
	defer response.Body.Close()
	succeeded := response.StatusCode/100 == 2
	lacksJSON := method != http.MethodDelete && response.Header.Get("Content-Type") != "application/json"
	if !succeeded || lacksJSON {
		return nil, transport.ResponseError(response)
	}
	return io.ReadAll(io.LimitReader(response.Body, responseBytes))
}
