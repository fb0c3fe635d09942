package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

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

func (s *Server) startRun(c echo.Context, _ *struct{}) (*oneRun, error) {
	if s.queue == nil {
		return nil, errNoData
	}
	request, err := s.readRequest(c.Request())
	if err != nil {
		return nil, err
	}
	sets, err := s.checkRequest(request)
	if errors.Is(err, cluster.ErrUnavailable) {
		return nil, err
	}
	if err != nil {
		return nil, problem(http.StatusUnprocessableEntity, "%v", err)
	}
	status, err := s.queue.Add(request, accessOf(sets))
	if errors.Is(err, runqueue.ErrQueueFull) {
		err = busy(c, http.StatusTooManyRequests, "%v", err)
	}
	return &oneRun{http.StatusAccepted, "/v1/runs/" + status.ID, status}, err
}

// readRequest reads the body as JSON, whatever its content type says. An empty body
// is the default request.
func (s *Server) readRequest(r *http.Request) (request bench.Request, err error) {
	text, err := s.readJSON(r, runRequestMax, "for a run")
	if err != nil || len(text) == 0 {
		return request, err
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

// checkRequest refuses at once a run that could only fail later, or that is beyond the
// limits. It returns the stored sets that the request names.
func (s *Server) checkRequest(request bench.Request) (map[string]store.Info, error) {
	plan, err := bench.NewPlan(request, bench.Options{External: s.config.External})
	if err != nil {
		return nil, err
	}
	sets, err := s.setsForRun(request)
	if err != nil {
		return nil, err
	}
	return sets, plan.CheckSize(bench.Limits{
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

// keysForRun returns a stored set's keys for a worker, and whether it is public. It checks
// the size again, since the set may have grown while the run waited.
func (s *Server) keysForRun(name string) (keys [][]byte, public bool, err error) {
	found, err := s.catalog.get(name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, false, fmt.Errorf("the set %s is gone", name)
	}
	if err != nil {
		return nil, false, err
	}
	defer found.release()
	size := 0
	for key, err := range found.keys {
		err = cmp.Or(found.unreadable, err)
		if err != nil {
			s.config.Logger.Error("a run cannot read its set", "set", name, "error", err)
			return nil, false, fmt.Errorf("the set %s cannot be read", name)
		}
		keys = append(keys, append([]byte{}, key...))
		size += len(key)
		if len(keys) > 2*runKeysMax || size > runBytesMax {
			return nil, false, fmt.Errorf("the set %s has grown beyond the limit of a run", name)
		}
	}
	return keys, found.Public, nil
}
