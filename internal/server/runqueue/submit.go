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

	"github.com/setmeet/setmeet/internal/bench/runfile"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

// Submit has a server carry out a run. If ctx ends first, the run is cancelled.
func Submit(ctx context.Context, server *url.URL, token string, request runfile.Request, progress func(float64, string)) (*runfile.Run, error) {
	call := func(method, path string, body []byte) ([]byte, error) {
		calling, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), transport.DefaultLimits.Silence, transport.DefaultLimits.ErrSilent())
		defer cancel()
		r, _ := http.NewRequestWithContext(calling, method, server.JoinPath("v1", "runs").String()+path, bytes.NewReader(body)) // the URL has parsed
		if err := transport.Authorize(r.Header, token); err != nil {
			return nil, err
		}
		response, err := transport.HTTPClient.Do(r)
		if err != nil {
			return nil, transport.RequestError(err)
		}
		defer response.Body.Close()
		if response.StatusCode/100 != 2 || method != http.MethodDelete && response.Header.Get("Content-Type") != "application/json" {
			return nil, transport.ResponseError(response)
		}
		return io.ReadAll(io.LimitReader(response.Body, 256<<20))
	}
	body, _ := json.Marshal(request) // plain fields cannot fail
	answer, err := call(http.MethodPost, "", body)
	for {
		var s Status
		if err = cmp.Or(err, json.Unmarshal(answer, &s)); err != nil {
			return nil, fmt.Errorf("%s: %w", server.Redacted(), err)
		}
		switch path := "/" + url.PathEscape(s.ID); {
		case s.Status == "done":
			if answer, err = call(http.MethodGet, path+"/report?format=json", nil); err != nil {
				return nil, err
			}
			return runfile.Parse(answer)
		case !s.Active():
			return nil, errors.New(wire.Printable(fmt.Sprintf("the run %s reads %s: %s", s.ID, s.Status, cmp.Or(s.Error, "by request"))))
		case ctx.Err() != nil:
			_, err = call(http.MethodDelete, path, nil)
			return nil, cmp.Or(err, errCancelled)
		default:
			progress(s.Progress, wire.Printable(cmp.Or(s.Doing, s.Status)))
			time.Sleep(300 * time.Millisecond)
			answer, err = call(http.MethodGet, path, nil)
		}
	}
}
