package api

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/server/runqueue"
)

// publishedID names the run that comes with every server.
const publishedID = "published"

// openRuns sets up the queue of benchmarks.
func (s *Server) openRuns() error {
	if err := bench.CheckExternal(s.config.External); err != nil {
		return err
	}
	storage, err := s.runStorage()
	if err != nil {
		return err
	}
	runner := runqueue.Runner{
		Program:  cmp.Or(s.config.Program, "setmeet"),
		External: s.config.External,
		Keys:     s.keysForRun,
		Logger:   s.config.Logger,
	}
	s.queue = runqueue.New(storage, runner)
	s.imports = make(slots, importsMax)
	return nil
}

// runStorage is the one place where runs depend on whether the server is in a cluster.
func (s *Server) runStorage() (runqueue.Storage, error) {
	if s.cluster != nil {
		return runqueue.InCluster(s.cluster), nil
	}
	return runqueue.OpenDirectory(s.catalog.store)
}

type runID struct {
	ID string `path:"id" example:"published"`
}

type runListInput struct {
	Branch  string `query:"branch" doc:"Only the runs of this branch"`
	Testbed string `query:"testbed" doc:"Only the runs on this testbed"`
	Limit   int    `query:"limit" minimum:"0" doc:"Only this many of the newest, beside the one that came with the server"`
}

type oneRun struct {
	Status   int
	Location string `header:"Location"`
	Body     runqueue.Status
}

type runList struct {
	Runs []runqueue.Status `json:"runs" doc:"The newest first, and then the one that came with the server"`
}

func (r router) addRuns() {
	route(r, owner, huma.Operation{
		OperationID: "start-run", Method: http.MethodPost, Path: "/v1/runs", Summary: "Queue a benchmark",
		DefaultStatus: http.StatusAccepted, RequestBody: jsonBody(r.describeRequest()),
	}, r.startRun)
	runFile := r.describeRunFile()
	route(r, owner, huma.Operation{
		OperationID: "import-run", Method: http.MethodPost, Path: "/v1/runs/import", Summary: "Keep a run file that was made elsewhere",
		DefaultStatus: http.StatusCreated, RequestBody: jsonBody(runFile),
	}, r.importRun)
	route(r, public, huma.Operation{
		OperationID: "list-runs", Method: http.MethodGet, Path: "/v1/runs", Summary: "List the runs that the caller may see",
		Middlewares: r.holdSlot(visitorsOnly),
	}, r.listRuns)
	route(r, public, huma.Operation{
		OperationID: "get-run", Method: http.MethodGet, Path: "/v1/runs/{id}", Summary: "Tell how a run stands",
		Middlewares: r.holdSlot(visitorsOnly),
	}, r.getRun)
	route(r, owner, huma.Operation{
		OperationID: "delete-run", Method: http.MethodDelete, Path: "/v1/runs/{id}", Summary: "Cancel an active run, or remove one that has ended",
	}, r.deleteRun)
	route(r, owner, huma.Operation{
		OperationID: "cancel-run", Method: http.MethodPost, Path: "/v1/runs/{id}/cancel", Summary: "Cancel an active run, and never remove one",
		Errors: []int{http.StatusConflict},
	}, r.cancelRun)
	r.addReports(runFile)
}

func (s *Server) listRuns(c echo.Context, in *runListInput) (*struct{ Body runList }, error) {
	all, err := s.visibleRuns(c)
	listed := []runqueue.Status{}
	for _, run := range slices.Backward(all) {
		fits := in.Limit == 0 || len(listed) < in.Limit || run.ID == publishedID
		if fits && run.HasTags(in.Branch, in.Testbed) {
			listed = append(listed, run)
		}
	}
	return &struct{ Body runList }{runList{listed}}, err
}

func (s *Server) getRun(c echo.Context, in *runID) (*struct{ Body runqueue.Status }, error) {
	status, _, err := s.findRun(c, in.ID)
	return &struct{ Body runqueue.Status }{status}, err
}

func (s *Server) cancelRun(c echo.Context, in *runID) (*struct{ Body runqueue.Status }, error) {
	status, _, err := s.findRun(c, in.ID)
	if err != nil {
		return nil, err
	}
	err = runqueue.ErrEnded
	if status.Active() {
		status, err = s.queue.Cancel(in.ID)
	}
	if errors.Is(err, runqueue.ErrEnded) {
		return nil, problem(http.StatusConflict, "%v: it reads %s", err, status.Status)
	}
	return &struct{ Body runqueue.Status }{status}, err
}

func (s *Server) deleteRun(c echo.Context, in *runID) (*struct{}, error) {
	if _, _, err := s.findRun(c, in.ID); err != nil {
		return nil, err
	}
	if in.ID == publishedID {
		return nil, problem(http.StatusConflict, "this run comes with the server, and stays")
	}
	if err := s.queue.Delete(in.ID); err != nil {
		return nil, err
	}
	s.dropStaleRenderings()
	return nil, nil
}

// publishedStatus describes the run that comes with every server.
var publishedStatus = sync.OnceValues(func() (runqueue.Status, error) {
	run, err := bench.Published()
	if err != nil {
		return runqueue.Status{}, err
	}
	return runqueue.Status{
		ID:       publishedID,
		Status:   runqueue.Done,
		Progress: 1,
		Label:    "The published figures",
		Created:  run.Started,
		Measured: run.Started,
		Request:  bench.Outline(run),
	}, nil
})

// allRuns returns the published run and then the queue's, oldest first, with a channel
// that is closed at their next change. It returns the published run even with an error.
func (s *Server) allRuns() (all []runqueue.Status, changed <-chan struct{}, err error) {
	if s.queue != nil {
		all, changed, err = s.queue.List()
	}
	if published, err := publishedStatus(); err == nil {
		all = slices.Insert(all, 0, published)
	}
	return all, changed, err
}

// findRun returns the status of a run that the caller may see, and a channel that is
// closed when that may have changed.
func (s *Server) findRun(c echo.Context, id string) (runqueue.Status, <-chan struct{}, error) {
	all, changed, err := s.allRuns()
	at := slices.IndexFunc(all, func(status runqueue.Status) bool { return status.ID == id })
	if at < 0 {
		return runqueue.Status{}, nil, cmp.Or(err, runqueue.ErrNotFound)
	}
	visible, err := s.keepVisible(c, all[at:at+1])
	if err != nil {
		return runqueue.Status{}, nil, err
	}
	if len(visible) == 0 {
		return runqueue.Status{}, nil, s.guard.require(c, reader)
	}
	return visible[0], changed, nil
}
