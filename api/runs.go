package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/runqueue"
	"github.com/setmeet/setmeet/internal/server/store"
)

// These are the limits of a run that a client asks for.
const (
	runKeysMax     = 2_000_000
	runBytesMax    = 512 << 20
	runSessionsMax = 10_000
	runRequestMax  = 64 << 10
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
		OperationID: "list-runs", Method: http.MethodGet, Path: "/v1/runs", Summary: "List the runs",
	}, r.listRuns)
	route(r, public, huma.Operation{
		OperationID: "get-run", Method: http.MethodGet, Path: "/v1/runs/{id}", Summary: "Tell how a run stands",
	}, r.getRun)
	route(r, owner, huma.Operation{
		OperationID: "delete-run", Method: http.MethodDelete, Path: "/v1/runs/{id}", Summary: "Cancel an active run, or remove one that has ended",
	}, r.deleteRun)
	r.addReports()
}

func (s *Server) listRuns(echo.Context, *struct{}) (*struct{ Body runList }, error) {
	all, _, err := s.allRuns()
	slices.Reverse(all)
	return &struct{ Body runList }{runList{all}}, err
}

func (s *Server) getRun(_ echo.Context, in *runID) (*struct{ Body runqueue.Status }, error) {
	status, _, err := s.findRun(in.ID)
	return &struct{ Body runqueue.Status }{status}, err
}

func (s *Server) deleteRun(_ echo.Context, in *runID) (*struct{}, error) {
	if _, _, err := s.findRun(in.ID); err != nil {
		return nil, err
	}
	if in.ID == publishedID {
		return nil, problem(http.StatusConflict, "this run comes with the server, and stays")
	}
	return nil, s.queue.Delete(in.ID)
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

// findRun returns a run's status, and a channel that is closed when that may have changed.
func (s *Server) findRun(id string) (runqueue.Status, <-chan struct{}, error) {
	all, changed, err := s.allRuns()
	for _, status := range all {
		if status.ID == id {
			return status, changed, nil
		}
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
	err = s.checkRequest(request)
	if errors.Is(err, cluster.ErrUnavailable) {
		return nil, err
	}
	if err != nil {
		return nil, problem(http.StatusUnprocessableEntity, "%v", err)
	}
	status, err := s.queue.Add(request)
	if errors.Is(err, runqueue.ErrQueueFull) {
		err = busy(c, http.StatusTooManyRequests, "%v", err)
	}
	return &oneRun{http.StatusAccepted, "/v1/runs/" + status.ID, status}, err
}

// readRequest reads the body as JSON, whatever its content type says. An empty body
// is the default request.
func (s *Server) readRequest(r *http.Request) (request bench.Request, err error) {
	content, err := s.openBody(r, runRequestMax, "for a run")
	if err != nil {
		return request, err
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	if err != nil {
		return request, err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	text = bytes.TrimSpace(text)
	if len(text) == 0 {
		return request, nil
	}
	if !json.Valid(text) {
		return request, problem(http.StatusBadRequest, `the body is not JSON; want one such as {"suite": "quick"}`)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&request)
	if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return request, problem(http.StatusUnprocessableEntity, "%.50s cannot be this %.50s", cmp.Or(wrongType.Field, "the body"), wrongType.Value)
	}
	if err != nil {
		return request, problem(http.StatusUnprocessableEntity, "%.200v", err)
	}
	return request, nil
}

// checkRequest refuses at once a run that could only fail later, or that is beyond the limits.
func (s *Server) checkRequest(request bench.Request) error {
	plan, err := bench.NewPlan(request, bench.Options{})
	if err != nil {
		return err
	}
	sets, err := s.setsForRun(request)
	if err != nil {
		return err
	}
	return plan.CheckSize(bench.Limits{
		Keys:     runKeysMax,
		Bytes:    runBytesMax,
		Sessions: runSessionsMax,
		SizeOf:   func(name string) (int64, int64) { return int64(sets[name].Count), sets[name].KeyBytes },
	})
}

// setsForRun describes the stored sets that a request names. The two of a workload
// must have the same key rules.
func (s *Server) setsForRun(request bench.Request) (map[string]store.Info, error) {
	sets := map[string]store.Info{}
	for _, w := range request.Workloads {
		for _, name := range w.Sets {
			found, err := s.catalog.get(name)
			if errors.Is(err, cluster.ErrUnavailable) {
				return nil, err
			}
			if err != nil {
				return nil, fmt.Errorf("there is no set named %.100q", name)
			}
			found.release()
			sets[name] = found.Info
			if found.KeyRules != sets[w.Sets[0]].KeyRules {
				return nil, fmt.Errorf("the sets %s and %s have different key rules", w.Sets[0], name)
			}
		}
	}
	return sets, nil
}

// keysForRun returns a stored set's keys for a worker. It checks the size again,
// since the set may have grown while the run waited.
func (s *Server) keysForRun(name string) ([][]byte, error) {
	found, err := s.catalog.get(name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fmt.Errorf("the set %s is gone", name)
	}
	if err != nil {
		return nil, err
	}
	defer found.release()
	var keys [][]byte
	size := 0
	for key, err := range found.keys {
		err = cmp.Or(found.unreadable, err)
		if err != nil {
			s.config.Logger.Error("a run cannot read its set", "set", name, "error", err)
			return nil, fmt.Errorf("the set %s cannot be read", name)
		}
		keys = append(keys, append([]byte{}, key...))
		size += len(key)
		if len(keys) > 2*runKeysMax || size > runBytesMax {
			return nil, fmt.Errorf("the set %s has grown beyond the limit of a run", name)
		}
	}
	return keys, nil
}
