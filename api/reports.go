package api

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/bench/published"
	"github.com/setmeet/setmeet/internal/bench/results"
	"github.com/setmeet/setmeet/internal/bench/runfile"
)

type reportWanted struct {
	ID     string `path:"id" example:"published"`
	Format string `query:"format" enum:"html,md,csv,json,benchfmt" default:"html" doc:"json is the run file"`
}

type comparisonWanted struct {
	ID         string   `path:"id" doc:"The later run"`
	Before     string   `path:"before"`
	Thresholds []string `query:"threshold" doc:"METRIC=PERCENT, between commas"`
}

type rendered struct {
	ContentType string `header:"Content-Type"`
	Policy      string `header:"Content-Security-Policy"`
	Body        []byte
}

func (r router) addReports() {
	route(r, public, huma.Operation{
		OperationID: "watch-run", Method: http.MethodGet, Path: "/v1/runs/{id}/events", Summary: "Follow a run to its end",
		Responses: map[string]*huma.Response{"200": {Description: "Its status at each change", Content: map[string]*huma.MediaType{"text/event-stream": {}}}},
	}, r.watchRun)
	route(r, public, huma.Operation{
		OperationID: "get-report", Method: http.MethodGet, Path: "/v1/runs/{id}/report", Summary: "Render a run that is done", Errors: []int{http.StatusConflict},
	}, r.report)
	route(r, public, huma.Operation{
		OperationID: "compare-runs", Method: http.MethodGet, Path: "/v1/runs/{id}/compare/{before}", Summary: "Show what changed since another run",
		Errors: []int{http.StatusConflict},
	}, r.compare)
}

func (s *Server) resultOf(id string) (*runfile.Run, error) {
	switch status, _, err := s.findRun(id); {
	case err != nil:
		return nil, err
	case status.Status != "done":
		return nil, problem(http.StatusConflict, "the run has no report: it reads %s", status.Status)
	case id == publishedID:
		return published.Run()
	}
	return s.queue.Result(id)
}

// render takes a session's place, since anyone may be able to ask for the work.
func (s *Server) render(c echo.Context, contentType string, write func(io.Writer) error) (*rendered, error) {
	if err := s.takeSession(c); err != nil {
		return nil, err
	}
	defer s.sessions.release()
	var out bytes.Buffer
	err := write(&out)
	return &rendered{contentType, "default-src 'none'; style-src 'unsafe-inline'; sandbox allow-same-origin", out.Bytes()}, err
}

func (s *Server) report(c echo.Context, in *reportWanted) (*rendered, error) {
	run, err := s.resultOf(in.ID)
	if err != nil {
		return nil, err
	}
	format := results.Formats[slices.IndexFunc(results.Formats, func(f results.Format) bool { return f.Name == in.Format })]
	return s.render(c, format.ContentType, func(w io.Writer) error { return format.Write(w, run) })
}

func (s *Server) compare(c echo.Context, in *comparisonWanted) (*rendered, error) {
	thresholds, err := results.ParseThresholds(in.Thresholds...)
	if err != nil {
		return nil, problem(http.StatusUnprocessableEntity, "%v", err)
	}
	var pair [2]*runfile.Run
	for i, id := range []string{in.Before, in.ID} {
		if pair[i], err = s.resultOf(id); err != nil {
			return nil, err
		}
	}
	d, _, err := results.Compare(pair[0], pair[1], thresholds)
	if err != nil {
		return nil, problem(http.StatusConflict, "the runs cannot be compared: %v", err)
	}
	return s.render(c, results.Formats[0].ContentType, d.HTML)
}

func (s *Server) watchRun(c echo.Context, in *runID) (*huma.StreamResponse, error) {
	status, changed, err := s.findRun(in.ID)
	if err != nil {
		return nil, err
	}
	if !s.watchers.take() {
		return nil, busy(c, http.StatusServiceUnavailable, "%d clients are watching runs, which is the limit (--max-sessions)", cap(s.watchers))
	}
	defer s.watchers.release()
	c.Response().Header().Set("Content-Type", "text/event-stream")
	c.Response().Header().Set("X-Accel-Buffering", "no") // for nginx
	c.Response().WriteHeader(http.StatusOK)
	for err == nil {
		event, _ := json.Marshal(status) // it came from JSON
		_, err = fmt.Fprintf(c.Response(), "data: %s\n\n", event)
		if c.Response().Flush(); err != nil || !status.Active() {
			break
		}
		select {
		case <-changed:
			time.Sleep(100 * time.Millisecond) // a fast run changes more often than is worth sending
		case <-time.After(2 * time.Second): // or a proxy might take the silence for an end
		case <-c.Request().Context().Done():
			return &huma.StreamResponse{Body: func(huma.Context) {}}, nil
		}
		status, changed, err = s.findRun(in.ID)
		select {
		case <-s.running.Done():
			err = errShutdown
		default:
		}
	}
	return &huma.StreamResponse{Body: func(huma.Context) {}}, nil
}
