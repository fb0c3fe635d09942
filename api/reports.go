package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/server/runqueue"
)

type reportInput struct {
	ID     string `path:"id" example:"published"`
	Format string `query:"format" enum:"html,md,csv,json,benchfmt" default:"html" doc:"json is the run file"`
}

type comparisonInput struct {
	ID         string   `path:"id" doc:"The later run"`
	Before     string   `path:"before"`
	Thresholds []string `query:"threshold,explode" doc:"METRIC=PERCENT. Repeat it, or put commas between several"`
	Format     string   `query:"format" enum:"html,md,json" default:"html"`
}

type reportOutput struct {
	ContentType string `header:"Content-Type"`
	Policy      string `header:"Content-Security-Policy"`
	Body        []byte
}

func (r router) addReports(runFile *huma.Schema) {
	route(r, public, huma.Operation{
		OperationID: "watch-run", Method: http.MethodGet, Path: "/v1/runs/{id}/events", Summary: "Follow a run to its end",
		Responses:   map[string]*huma.Response{"200": {Description: "Its status at each change", Content: map[string]*huma.MediaType{"text/event-stream": {}}}},
		Middlewares: r.holdSlot(visitorsOnly),
	}, r.watchRun)
	route(r, public, huma.Operation{
		OperationID: "get-report", Method: http.MethodGet, Path: "/v1/runs/{id}/report", Summary: "Render a run that is done", Errors: []int{http.StatusConflict},
		Middlewares: r.holdSlot(everyCaller),
		Responses:   describeDocument("The report, or the run file", runFile, bench.HTML, bench.Markdown, bench.CSV, bench.Benchfmt),
	}, r.report)
	route(r, public, huma.Operation{
		OperationID: "compare-runs", Method: http.MethodGet, Path: "/v1/runs/{id}/compare/{before}", Summary: "Show what changed since another run",
		Errors: []int{http.StatusConflict}, Middlewares: r.holdSlot(everyCaller),
		Responses: describeDocument("The comparison, whatever its verdict", describeVerdict(), bench.HTML, bench.Markdown),
	}, r.compare)
	route(r, public, huma.Operation{
		OperationID: "get-history", Method: http.MethodGet, Path: "/v1/history", Summary: "Show each cell over time",
		Middlewares: r.holdSlot(everyCaller),
		Responses:   describeDocument("The history of the runs that the caller may see", &huma.Schema{Type: huma.TypeObject}, bench.HTML),
	}, r.history)
}

// checkDone returns a problem unless the caller may see the run, and it is done.
func (s *Server) checkDone(c echo.Context, id string) error {
	status, _, err := s.findRun(c, id)
	if err != nil {
		return err
	}
	if status.Status != runqueue.Done {
		return problem(http.StatusConflict, "the run has no report: it reads %s", status.Status)
	}
	return nil
}

// resultOf returns what a run that is done has measured. It does not check who asks.
func (s *Server) resultOf(id string) (*bench.Run, error) {
	if id == publishedID {
		return bench.Published()
	}
	return s.queue.Result(id)
}

// reportPolicy lets a report load nothing and run nothing, since it holds text from clients.
const reportPolicy = "default-src 'none'; style-src 'unsafe-inline'; sandbox allow-same-origin"

// render answers with a document, which it builds only if that has not been done lately.
// The caller has checked that the client may see the document's runs.
func (s *Server) render(c echo.Context, d document) (*reportOutput, error) {
	body, fresh, err := s.renderings.get(c.Request().Context(), d, roleOf(c) < reader)
	if fresh {
		c.Set(factsKey, []any{"rendered", true})
		s.dropStaleRenderings()
	}
	if err != nil {
		return nil, err
	}
	c.Response().Header().Set("Content-Length", strconv.Itoa(len(body))) // This shows a cut, also in HTTP/1.0.
	return &reportOutput{ContentType: d.format.ContentType(), Policy: reportPolicy, Body: body}, nil
}

// dropStaleRenderings frees the documents of runs that have been removed, here or by another replica.
func (s *Server) dropStaleRenderings() {
	all, _, err := s.allRuns()
	if err != nil {
		return // The next rendering tries again, and a removed run is never served meanwhile.
	}
	exists := map[string]bool{}
	for _, status := range all {
		exists[status.ID] = true
	}
	s.renderings.keepOnly(exists)
}

func (s *Server) report(c echo.Context, in *reportInput) (*reportOutput, error) {
	if err := s.checkDone(c, in.ID); err != nil {
		return nil, err
	}
	build := func() (writable, error) {
		run, err := s.resultOf(in.ID)
		if err != nil {
			return nil, err
		}
		return bench.NewReport(run), nil
	}
	return s.render(c, document{kind: "report", runs: []string{in.ID}, format: bench.Format(in.Format), build: build})
}

func (s *Server) compare(c echo.Context, in *comparisonInput) (*reportOutput, error) {
	settings := strings.FieldsFunc(strings.Join(in.Thresholds, ","), func(c rune) bool { return c == ',' })
	thresholds, err := bench.ParseThresholds(settings...)
	if err != nil {
		return nil, problem(http.StatusUnprocessableEntity, "%v", err)
	}
	runs := []string{in.Before, in.ID}
	for _, id := range runs {
		if err := s.checkDone(c, id); err != nil {
			return nil, err
		}
	}
	build := func() (writable, error) { return s.comparison(in.Before, in.ID, thresholds) }
	kind := fmt.Sprint("comparison with ", thresholds) // A map is printed in the order of its keys.
	return s.render(c, document{kind: kind, runs: runs, format: bench.Format(in.Format), build: build})
}

func (s *Server) comparison(beforeID, afterID string, thresholds bench.Thresholds) (writable, error) {
	before, err := s.resultOf(beforeID)
	if err != nil {
		return nil, err
	}
	after, err := s.resultOf(afterID)
	if err != nil {
		return nil, err
	}
	comparison, err := bench.Compare(before, after, thresholds)
	if err != nil {
		return nil, problem(http.StatusConflict, "the runs cannot be compared: %v", err)
	}
	return comparison, nil
}

func (s *Server) watchRun(c echo.Context, in *runID) (*huma.StreamResponse, error) {
	status, changed, err := s.findRun(c, in.ID)
	if err != nil {
		return nil, err
	}
	release, err := s.watchers.take(c)
	if err != nil {
		return nil, err
	}
	defer release()
	c.Response().Header().Set("Content-Type", "text/event-stream")
	c.Response().Header().Set("X-Accel-Buffering", "no") // Otherwise nginx holds the events back.
	c.Response().WriteHeader(http.StatusOK)
	s.sendRunEvents(c, status, changed)
	// The whole response has been written, which leaves Huma nothing to add.
	return &huma.StreamResponse{Body: func(huma.Context) {}}, nil
}

// sendRunEvents sends a run's status at each change, until the run ends, the client
// leaves or the server stops.
func (s *Server) sendRunEvents(c echo.Context, status runqueue.Status, changed <-chan struct{}) {
	for {
		event, _ := json.Marshal(status) // All of it came from JSON.
		_, err := fmt.Fprintf(c.Response(), "data: %s\n\n", event)
		c.Response().Flush()
		if err != nil || !status.Active() {
			return
		}
		select {
		case <-changed:
			time.Sleep(100 * time.Millisecond) // A fast run changes more often than is worth sending.
		case <-time.After(2 * time.Second): // A proxy might take a longer silence for the end.
		case <-c.Request().Context().Done():
			return
		}
		status, changed, err = s.findRun(c, status.ID)
		if err != nil || s.running.Err() != nil {
			return
		}
	}
}
