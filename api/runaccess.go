package api

import (
	"errors"
	"slices"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humaecho"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/runqueue"
	"github.com/setmeet/setmeet/internal/server/store"
)

// A run tells the names, sizes and overlap of its sets. So a caller without a token sees
// a run only if those sets were public when it read them, and are public now.

// accessOf returns the access of a new run on the sets.
func accessOf(sets map[string]store.Info) string {
	for _, info := range sets {
		if !info.Public {
			return runqueue.Private
		}
	}
	return runqueue.Public
}

// visibleRuns returns the runs that the caller may see, in the order of allRuns.
func (s *Server) visibleRuns(c echo.Context) ([]runqueue.Status, error) {
	all, _, err := s.allRuns()
	if err != nil {
		return nil, err
	}
	return s.keepVisible(c, all)
}

// keepVisible returns those of the runs that the caller may see, as it may see them.
func (s *Server) keepVisible(c echo.Context, runs []runqueue.Status) ([]runqueue.Status, error) {
	if roleOf(c) == owner {
		return runs, nil
	}
	sets := publicSets{catalog: s.catalog, known: map[string]*set{}}
	var visible []runqueue.Status
	for _, run := range runs {
		if roleOf(c) < reader {
			shown, err := sets.allow(run)
			if err != nil {
				return nil, err
			}
			if !shown {
				continue
			}
		}
		visible = append(visible, withoutLastWords(run))
	}
	return visible, nil
}

// withoutLastWords hides why a run of an external program has failed. The reason quotes the
// program, which may have printed its own command, or the keys that it was given.
func withoutLastWords(run runqueue.Status) runqueue.Status {
	if run.Error == "" {
		return run
	}
	builtIn := bench.MethodNames(run.Request.Kind)
	isExternal := func(method string) bool { return !slices.Contains(builtIn, method) }
	if slices.ContainsFunc(run.Request.Methods, isExternal) {
		run.Error = "only the full token is told why, since the reason may quote an external program"
	}
	return run
}

// publicSets looks each set up once, however many runs name it.
type publicSets struct {
	catalog *catalog
	// known has nil for a set that is not public.
	known map[string]*set
}

// allow reports whether a caller without a token may see the run.
func (p publicSets) allow(run runqueue.Status) (bool, error) {
	if run.Access == runqueue.Private {
		return false, nil
	}
	for _, workload := range run.Request.Workloads {
		for _, name := range workload.Sets {
			found, err := p.find(name)
			if found == nil {
				return false, err
			}
			if run.Access != runqueue.Public && !unchangedSince(found, run.Created) {
				return false, nil
			}
		}
	}
	return true, nil
}

// find returns the description of a public set, or nil for one that is private, gone or damaged.
func (p publicSets) find(name string) (*set, error) {
	if found, asked := p.known[name]; asked {
		return found, nil
	}
	p.known[name] = nil
	found, err := p.catalog.get(name)
	if errors.Is(err, cluster.ErrUnavailable) {
		return nil, err
	}
	if err == nil {
		found.release()
		if found.Public {
			p.known[name] = found
		}
	}
	return p.known[name], nil
}

// unchangedSince reports whether a set is surely the one that had its name at that time. That is
// how to judge a run from an earlier release, which did not note whether its sets were public.
func unchangedSince(found *set, then time.Time) bool {
	latestChange := found.Modified.Add(time.Second) // Modified is rounded down.
	return found.sample || latestChange.Before(then)
}

// These say whose requests to a route take a slot.
const (
	// everyCaller suits a route whose answers are large, or costly to make.
	everyCaller = owner
	// visitorsOnly suits a route that token holders must reach however busy the server is.
	visitorsOnly = public
)

// holdSlot is middleware that counts a request as a session, if the caller has at most the
// role. It keeps the slot until the answer is written, however slowly the client reads.
func (s *Server) holdSlot(highest role) huma.Middlewares {
	hold := func(ctx huma.Context, next func(huma.Context)) {
		c := humaecho.UnwrapV4(ctx)
		if roleOf(c) <= highest {
			release, err := s.sessions.take(c)
			if err != nil {
				s.writeProblem(err, c)
				return
			}
			defer release()
		}
		next(ctx)
	}
	return huma.Middlewares{hold}
}
