package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/bench/contend"
	"github.com/setmeet/setmeet/internal/bench/harness"
	"github.com/setmeet/setmeet/internal/bench/method"
	"github.com/setmeet/setmeet/internal/bench/published"
	"github.com/setmeet/setmeet/internal/bench/runfile"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/runqueue"
	"github.com/setmeet/setmeet/internal/server/store"
)

// The limits of a run that a client asks for.
const (
	runKeysMax     = 2_000_000
	runBytesMax    = 512 << 20
	runSessionsMax = 10_000
	runRequestMax  = 64 << 10
)

const publishedID = "published"

// A runQueue is a runqueue.Queue or a runqueue.SharedQueue.
type runQueue interface {
	Add(request runfile.Request) (runqueue.Status, error)
	List() (all []runqueue.Status, changed <-chan struct{}, err error)
	Result(id string) (*runfile.Run, error)
	Delete(id string) error
	Serve(ctx context.Context)
}

// openRuns sets up the queue of benchmarks.
func (s *Server) openRuns() error {
	runner := runqueue.Runner{Program: cmp.Or(s.config.Program, "setmeet"), Keys: s.keysForRun, Logger: s.config.Logger}
	if s.cluster != nil {
		s.queue = &runqueue.SharedQueue{Runner: runner, Cluster: s.cluster}
		return nil
	}
	queue := &runqueue.Queue{Runner: runner, Store: s.catalog.store}
	s.queue = queue
	return queue.Open()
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
	schemas.RegisterTypeAlias(reflect.TypeFor[runfile.Wanted](), reflect.TypeFor[any]())
	route(r, owner, huma.Operation{
		OperationID: "start-run", Method: http.MethodPost, Path: "/v1/runs", Summary: "Queue a benchmark", DefaultStatus: http.StatusAccepted,
		RequestBody: &huma.RequestBody{Content: map[string]*huma.MediaType{"application/json": {Schema: schemas.Schema(reflect.TypeFor[runfile.Request](), true, "")}}},
	}, r.startRun)
	route(r, public, huma.Operation{OperationID: "list-runs", Method: http.MethodGet, Path: "/v1/runs", Summary: "List the runs"},
		func(echo.Context, *struct{}) (*struct{ Body runList }, error) {
			all, _, err := r.allRuns()
			slices.Reverse(all)
			return &struct{ Body runList }{runList{all}}, err
		})
	route(r, public, huma.Operation{OperationID: "get-run", Method: http.MethodGet, Path: "/v1/runs/{id}", Summary: "Tell how a run stands"},
		func(_ echo.Context, in *runID) (*struct{ Body runqueue.Status }, error) {
			status, _, err := r.findRun(in.ID)
			return &struct{ Body runqueue.Status }{status}, err
		})
	route(r, owner, huma.Operation{OperationID: "delete-run", Method: http.MethodDelete, Path: "/v1/runs/{id}", Summary: "Cancel an active run, or remove one that has ended"},
		func(_ echo.Context, in *runID) (*struct{}, error) {
			switch _, _, err := r.findRun(in.ID); {
			case err != nil:
				return nil, err
			case in.ID == publishedID:
				return nil, problem(http.StatusConflict, "this run comes with the server, and stays")
			}
			return nil, r.queue.Delete(in.ID)
		})
	r.addReports()
}

// allRuns returns them oldest first, and what is closed at their next change.
func (s *Server) allRuns() (all []runqueue.Status, changed <-chan struct{}, err error) {
	if s.queue != nil {
		all, changed, err = s.queue.List()
	}
	if run, err := published.Run(); err == nil {
		all = slices.Insert(all, 0, runqueue.Status{ID: publishedID, Status: "done", Progress: 1, Label: "The published figures", Created: run.Started})
	}
	return all, changed, err
}

func (s *Server) findRun(id string) (runqueue.Status, <-chan struct{}, error) {
	all, changed, err := s.allRuns()
	if at := slices.IndexFunc(all, func(status runqueue.Status) bool { return status.ID == id }); at >= 0 {
		return all[at], changed, nil
	}
	return runqueue.Status{}, nil, cmp.Or(err, runqueue.ErrNotFound)
}

func (s *Server) startRun(c echo.Context, _ *struct{}) (*oneRun, error) {
	if s.queue == nil {
		return nil, errNoData
	}
	request, err := s.readRequest(c.Request())
	if err != nil {
		return nil, err
	}
	if err := s.checkRequest(request); errors.Is(err, cluster.ErrUnavailable) {
		return nil, err
	} else if err != nil {
		return nil, problem(http.StatusUnprocessableEntity, "%v", err)
	}
	status, err := s.queue.Add(request)
	if errors.Is(err, runqueue.ErrQueueFull) {
		err = busy(c, http.StatusTooManyRequests, "%v", err)
	}
	return &oneRun{http.StatusAccepted, "/v1/runs/" + status.ID, status}, err
}

func (s *Server) readRequest(r *http.Request) (request runfile.Request, err error) {
	content, err := s.openBody(r, runRequestMax, "for a run")
	if err != nil {
		return request, err
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff"))); err != nil || len(text) == 0 {
		return request, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	var wrongType *json.UnmarshalTypeError
	switch err := decoder.Decode(&request); {
	case !json.Valid(text):
		return request, problem(http.StatusBadRequest, `the body is not JSON; want one such as {"suite": "quick"}`)
	case errors.As(err, &wrongType):
		return request, problem(http.StatusUnprocessableEntity, "%.50s cannot be this %.50s", cmp.Or(wrongType.Field, "the body"), wrongType.Value)
	case err != nil:
		return request, problem(http.StatusUnprocessableEntity, "%.200v", err)
	}
	return request, nil
}

func (s *Server) checkRequest(request runfile.Request) error {
	if request.Kind == runfile.Lock {
		_, err := contend.NewPlan(request, contend.Methods)
		return err
	}
	plan, err := harness.NewPlan(request, method.All)
	if err != nil {
		return err
	}
	sets := map[string]store.Info{}
	for _, w := range request.Workloads {
		for _, name := range w.Sets {
			found, err := s.catalog.get(name)
			if errors.Is(err, cluster.ErrUnavailable) {
				return err
			} else if err != nil {
				return fmt.Errorf("there is no set named %.100q", name)
			}
			found.release()
			if sets[name] = found.Info; found.KeyRules != sets[w.Sets[0]].KeyRules {
				return fmt.Errorf("the sets %s and %s have different key rules", w.Sets[0], name)
			}
		}
	}
	return plan.CheckSize(runKeysMax, runBytesMax, runSessionsMax, func(name string) (int64, int64) { return int64(sets[name].Count), sets[name].KeyBytes })
}

// keysForRun checks the size again, since the set may have changed in the queue.
func (s *Server) keysForRun(name string) (all [][]byte, err error) {
	found, err := s.catalog.get(name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("the set %s is gone", name)
	} else if err != nil {
		return nil, err
	}
	defer found.release()
	size := 0
	for key, err := range found.keys {
		if err = cmp.Or(found.unreadable, err); err != nil {
			s.config.Logger.Error("a run cannot read its set", "set", name, "error", err)
			return nil, fmt.Errorf("the set %s cannot be read", name)
		}
		if all, size = append(all, append([]byte{}, key...)), size+len(key); len(all) > 2*runKeysMax || size > runBytesMax {
			return nil, fmt.Errorf("the set %s has grown beyond the limit of a run", name)
		}
	}
	return all, nil
}
