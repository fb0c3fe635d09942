package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	runPollEvery = 300 * time.Millisecond
	// documentMax is the most bytes that are read of a report.
	documentMax = 256 << 20
)

// A Run tells how a benchmark on the server stands.
type Run struct {
	ID string `json:"id"`
	// Status is queued, running, done, failed or cancelled.
	Status string `json:"status"`
	// Progress goes from 0 to 1.
	Progress float64 `json:"progress"`
	// Doing says what a running run is measuring, and Error says why a run failed.
	Doing string `json:"doing"`
	Error string `json:"error"`
	Label string `json:"label"`
	// Created is when the server got the run. Measured is zero unless the run was made elsewhere.
	Created  time.Time `json:"created"`
	Measured time.Time `json:"measured"`
	// Request can be decoded into a bench.Request.
	Request json.RawMessage `json:"request"`
}

// Active reports whether the run has yet to end.
func (r Run) Active() bool { return r.Status == "queued" || r.Status == "running" }

// A RunFilter keeps only the runs with the given tags. An empty one matches any run.
type RunFilter struct {
	Branch, Testbed string
}

func (f RunFilter) query() url.Values {
	return queryOf(map[string]string{"branch": f.Branch, "testbed": f.Testbed})
}

// A RunImport adjusts a run file that is imported.
type RunImport struct {
	// Each of these replaces the file's own, unless it is empty.
	Label, Commit, Branch, Testbed string
	// Public says whether a public server shows the run to callers without a token. If it
	// is nil, it does so unless the run measured someone's own files or stored sets.
	Public *bool
}

// queryOf leaves out the parameters that are empty.
func queryOf(parameters map[string]string) url.Values {
	query := url.Values{}
	for name, value := range parameters {
		if value != "" {
			query.Set(name, value)
		}
	}
	return query
}

func (c *Client) routeURL(query url.Values, path ...string) *url.URL {
	to := c.server.JoinPath(path...)
	to.RawQuery = query.Encode()
	return to
}

// runURL returns the address of a run, or of a route below it.
func (c *Client) runURL(id string, below ...string) (*url.URL, error) {
	to, err := c.urlOf("run", id)
	if err != nil {
		return nil, err
	}
	return to.JoinPath(below...), nil
}

// callForRun makes a call whose answer is a Run.
func (c *Client) callForRun(ctx context.Context, method string, to *url.URL, body io.Reader) (Run, error) {
	header := http.Header{}
	if body != nil {
		header.Set("Content-Type", "application/json")
	}
	var run Run
	err := c.call(ctx, method, to, header, body, &run)
	return run, err
}

// StartRun queues a benchmark. The request is a bench.Request, or any value with the same JSON.
func (c *Client) StartRun(ctx context.Context, request any) (Run, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return Run{}, err
	}
	return c.callForRun(ctx, http.MethodPost, c.routeURL(nil, "v1", "runs"), bytes.NewReader(body))
}

// ImportRun has the server keep a run file that was made elsewhere.
func (c *Client) ImportRun(ctx context.Context, file []byte, options RunImport) (Run, error) {
	query := queryOf(map[string]string{
		"label":   options.Label,
		"commit":  options.Commit,
		"branch":  options.Branch,
		"testbed": options.Testbed,
	})
	if options.Public != nil {
		query.Set("public", strconv.FormatBool(*options.Public))
	}
	return c.callForRun(ctx, http.MethodPost, c.routeURL(query, "v1", "runs", "import"), bytes.NewReader(file))
}

// Runs returns the runs that the client may see, the newest first.
func (c *Client) Runs(ctx context.Context, filter RunFilter) ([]Run, error) {
	var list struct{ Runs []Run }
	err := c.call(ctx, http.MethodGet, c.routeURL(filter.query(), "v1", "runs"), http.Header{}, nil, &list)
	return list.Runs, err
}

// Run tells how a run stands. The error matches ErrNotFound if there is none with that id.
func (c *Client) Run(ctx context.Context, id string) (Run, error) {
	to, err := c.runURL(id)
	if err != nil {
		return Run{}, err
	}
	return c.callForRun(ctx, http.MethodGet, to, nil)
}

// WaitForRun returns a run once it has ended, in whatever way. Until then it calls
// progress, unless that is nil, a few times a second. The run goes on if ctx ends.
func (c *Client) WaitForRun(ctx context.Context, id string, progress func(Run)) (Run, error) {
	for {
		run, err := c.Run(ctx, id)
		if err != nil || !run.Active() {
			return run, err
		}
		if progress != nil {
			progress(run)
		}
		select {
		case <-time.After(runPollEvery):
		case <-ctx.Done():
			return run, context.Cause(ctx)
		}
	}
}

// CancelRun cancels a run, and never removes it. If it has ended, the Error has the Status 409.
func (c *Client) CancelRun(ctx context.Context, id string) (Run, error) {
	to, err := c.runURL(id, "cancel")
	if err != nil {
		return Run{}, err
	}
	return c.callForRun(ctx, http.MethodPost, to, nil)
}

// DeleteRun removes a run that has ended. It only cancels one that has not.
func (c *Client) DeleteRun(ctx context.Context, id string) error {
	to, err := c.runURL(id)
	if err != nil {
		return err
	}
	return c.call(ctx, http.MethodDelete, to, http.Header{}, nil, nil)
}

// Report returns the report of a run that is done, as "html", "md", "csv" or "benchfmt".
// The format "json" gives the run file, which bench.ParseRun reads.
func (c *Client) Report(ctx context.Context, id, format string) ([]byte, error) {
	to, err := c.runURL(id, "report")
	if err != nil {
		return nil, err
	}
	return c.document(ctx, to, url.Values{}, format)
}

// CompareRuns returns the verdict on the run after, as "html", "md" or "json". A regression
// is no error. Each threshold is METRIC=PERCENT, as for `setmeet bench compare`.
func (c *Client) CompareRuns(ctx context.Context, before, after, format string, thresholds ...string) ([]byte, error) {
	_, beforeErr := c.runURL(before)
	to, afterErr := c.runURL(after, "compare", before)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	return c.document(ctx, to, url.Values{"threshold": thresholds}, format)
}

// History returns each cell of the runs over time, as "html" or "json".
func (c *Client) History(ctx context.Context, filter RunFilter, format string) ([]byte, error) {
	return c.document(ctx, c.routeURL(nil, "v1", "history"), filter.query(), format)
}

func (c *Client) document(ctx context.Context, to *url.URL, query url.Values, format string) ([]byte, error) {
	query.Set("format", format)
	to.RawQuery = query.Encode()
	response, err := c.do(ctx, http.MethodGet, to, http.Header{}, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(io.LimitReader(response.Body, documentMax+1))
	if len(content) > documentMax {
		return nil, fmt.Errorf("the answer is larger than the limit of %d MiB", documentMax>>20)
	}
	return content, err
}
