package api

import (
	"cmp"
	"net/http"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/server/runqueue"
)

// publishedID names the run that comes with every server.
const publishedID = "published"

// openRuns sets up the queue of benchmarks.
func (s *Server) openRuns() error {
	storage, err := s.runStorage()
	if err != nil {
		return err
	}
	runner := runqueue.Runner{Program: cmp.Or(s.config.Program, "setmeet"), Keys: s.keysForRun, Logger: s.config.Logger}
	s.queue = runqueue.New(storage, runner)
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

type oneRun struct {
	Status   int
	Location string `header:"Location"`
	Body     runqueue.Status
}

type runList struct {
	Runs []runqueue.Status `json:"runs" doc:"The newest first, and then the one that came with the server"`
}

func (r router) addRuns() {
	schemas := r.api.OpenAPI().Components.Schemas
	// A workload is a string or an object in JSON, which its struct cannot express.
	schemas.RegisterTypeAlias(reflect.TypeFor[bench.Workload](), reflect.TypeFor[any]())
	request := &huma.MediaType{Schema: schemas.Schema(reflect.TypeFor[bench.Request](), true, "")}
	route(r, owner, huma.Operation{
		OperationID: "start-run", Method: http.MethodPost, Path: "/v1/runs", Summary: "Queue a benchmark", DefaultStatus: http.StatusAccepted,
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{"application/json": request}},
	}, r.startRun)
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
	r.addReports()
}

func (s *Server) listRuns(c echo.Context, _ *struct{}) (*struct{ Body runList }, error) {
	all, err := s.visibleRuns(c)
	slices.Reverse(all)
	return &struct{ Body runList }{runList{all}}, err
}

func (s *Server) getRun(c echo.Context, in *runID) (*struct{ Body runqueue.Status }, error) {
	status, _, err := s.findRun(c, in.ID)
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

// allRuns returns the published run and then the queue's, oldest first, with a channel
// that is closed at their next change. It returns the published run even with an error.
func (s *Server) allRuns() (all []runqueue.Status, changed <-chan struct{}, err error) {
	if s.queue != nil {
		all, changed, err = s.queue.List()
	}
	if run, err := bench.Published(); err == nil {
		published := runqueue.Status{ID: publishedID, Status: runqueue.Done, Progress: 1, Label: "The published figures", Created: run.Started}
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
