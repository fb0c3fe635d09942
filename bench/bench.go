// Package bench measures set intersection and locks, and reports on the measurements.
//
// A [Request] describes what to measure. [NewPlan] checks it, and [Plan.Measure]
// returns a [Run], which holds the raw samples and can be saved as JSON. [NewReport]
// turns a run into text, HTML or a table, and [Compare] tells whether one run is
// worse than another. docs/benchmarks.md gives the method and the run file's format.
package bench

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/setmeet/setmeet/bench/internal/external"
	"github.com/setmeet/setmeet/bench/internal/intersectbench"
	"github.com/setmeet/setmeet/bench/internal/lockbench"
	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/internal/failure"
)

// These are the kinds of run.
const (
	Intersect = runfile.Intersect
	Lock      = runfile.Lock
)

// A Request says what to measure. It is also the body of POST /v1/runs. Every field
// is optional, and the zero value asks for the quick suite of intersections.
//
//	Kind      string     // Intersect, which is the default, or Lock
//	Suite     string     // "quick" or "standard"
//	Workloads []Workload
//	Methods   []string   // any of MethodNames, by default all
//	Links     []string   // any of LinkNames, or ROUNDTRIP,RATE such as "20ms,100Mbit"
//	Trials    int        // for each method on each workload and link
//	Seed      *uint64    // by default 1; the same seed gives the same sets
//	Label     string     // the report's title
//	Commit    string     // the revision that is measured, by default the program's own
//	Branch    string     // the branch that it is on
//	Testbed   string     // a name for the machine
type Request = runfile.Request

// A Workload asks for sets to intersect, or for peers of a lock, in one of three ways.
//
//	Name string                        // one of WorkloadNames, or for a lock such as "8-saturated"
//	Mine, Theirs, Common, KeyBytes int // the sizes of sets to generate
//	Sets []string                      // the names of two sets, which Options.Keys reads
type Workload = runfile.WorkloadSpec

// ParseWorkload reads NAME or MINE,THEIRS,COMMON[,KEYBYTES]. A number may be written as 1e6.
func ParseWorkload(text string) (Workload, error) { return runfile.ParseWorkloadSpec(text) }

// WorkloadNames returns the names of the workloads for intersections.
func WorkloadNames() []string { return intersectbench.WorkloadNames() }

// MethodNames returns the methods that a kind of run can measure, with setmeet's first.
func MethodNames(kind string) []string {
	var names []string
	if kind == Lock {
		for _, m := range lockbench.Methods {
			names = append(names, m.Name)
		}
		return names
	}
	for _, m := range methods.All {
		names = append(names, m.Name)
	}
	return names
}

// LinkNames returns the links that have names, the fastest first. A request may also
// give a link as ROUNDTRIP,RATE, such as "20ms,100Mbit".
func LinkNames() []string {
	var names []string
	for _, link := range runfile.Links {
		names = append(names, link.Name)
	}
	return names
}

// CheckExternal refuses a map that could not be Options.External. It runs no program.
func CheckExternal(external map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(external)) {
		if err := methods.CheckExternal(name, external[name]); err != nil {
			return err
		}
	}
	return nil
}

// ParseExternal reads the values of the flag --external, each NAME=COMMAND, into Options.External.
func ParseExternal(texts []string) (map[string]string, error) {
	external := map[string]string{}
	for _, text := range texts {
		name, command, found := strings.Cut(text, "=")
		if !found {
			return nil, failure.New(failure.BadOption, "%.50q is not a method and its program", text).Advise("{external} takes NAME=COMMAND")
		}
		if _, repeated := external[name]; repeated {
			return nil, failure.New(failure.BadOption, "two programs have the name %.50q", name)
		}
		external[name] = command
	}
	return external, CheckExternal(external)
}

// Options say where a request is measured. They are apart from the Request because
// that may come from a server's client, who must not choose them.
type Options struct {
	// Keys returns the keys of a set that a workload names. The measurement may change them.
	Keys func(set string) ([][]byte, error)
	// Against is the URL of a running server to use in place of one in this
	// process, and Token is that server's full token.
	Against, Token string
	// Browser also runs the client of each intersection in headless Chromium: the
	// one that the variable CHROME names, or one that is installed.
	Browser bool
	// External maps a method's name to the shell command of a program that is both its
	// sides. A request measures one only if its Methods name it.
	External map[string]string
	// ExternalTimeout is how long such a program may take to be ready, or go without
	// sending anything. Zero means DefaultExternalTimeout.
	ExternalTimeout time.Duration
	// OnServer says that Keys and External are those of a setmeet server. The run's
	// command then asks that server, and does not show its programs.
	OnServer bool
}

// DefaultExternalTimeout is the default of Options.ExternalTimeout.
const DefaultExternalTimeout = external.DefaultTimeout

// A Plan is a request that has been checked. It is measured once at a time.
type Plan struct {
	// One of the two plans is nil, by the request's kind.
	intersect        *intersectbench.Plan
	intersectOptions intersectbench.Options
	lock             *lockbench.Plan
	lockOptions      lockbench.Options
}

// NewPlan checks a request and its options. It measures nothing, and opens no connection.
func NewPlan(request Request, options Options) (*Plan, error) {
	if request.Kind == Lock {
		return newLockPlan(request, options)
	}
	return newIntersectPlan(request, options)
}

func newIntersectPlan(request Request, options Options) (_ *Plan, err error) {
	p := &Plan{intersectOptions: intersectbench.Options{
		Keys:            options.Keys,
		Against:         options.Against,
		Token:           options.Token,
		ExternalTimeout: options.ExternalTimeout,
		OnServer:        options.OnServer,
	}}
	if err := CheckExternal(options.External); err != nil {
		return nil, err
	}
	available := slices.Clone(methods.All)
	for _, name := range slices.Sorted(maps.Keys(options.External)) {
		available = append(available, methods.External(name, options.External[name]))
	}
	if options.Against != "" {
		if len(request.Links) > 0 || options.Browser || len(options.External) > 0 {
			return nil, failure.New(failure.BadOption, "a run against a server measures the real link from this process").
				Advise("{against} takes no {link}, no {external} and no {peer} wasm")
		}
		available = methods.OwnProtocol
	}
	if options.Browser {
		p.intersectOptions.Browser, err = intersectbench.FindBrowser()
		if err != nil {
			return nil, err
		}
	}
	p.intersect, err = intersectbench.NewPlan(request, available)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func newLockPlan(request Request, options Options) (_ *Plan, err error) {
	p := &Plan{lockOptions: lockbench.Options{Token: options.Token}}
	if options.Against != "" {
		p.lockOptions.Against, err = url.Parse(options.Against)
		if err != nil {
			return nil, err
		}
	}
	p.lock, err = lockbench.NewPlan(request, lockbench.Methods)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Limits bound the size of a plan of intersections.
//
//	Keys     int64 // on one side of a workload
//	Bytes    int64 // of the keys in a workload
//	Sessions int   // in the whole run
//	SizeOf   func(set string) (keys, bytes int64) // of a set that a workload names; it may be nil
type Limits = intersectbench.Limits

// CheckSize refuses a plan that is beyond the limits. A lock's plan always passes,
// since NewPlan holds it to limits of its own.
func (p *Plan) CheckSize(limits Limits) error {
	if p.lock != nil {
		return nil
	}
	return p.intersect.CheckSize(limits)
}

// A Progress is told how much of a long job is done, from 0 to 1, and what is under
// way. Wherever one is asked for, it may be nil.
type Progress func(fraction float64, doing string)

// Measure carries out the plan. It checks every result, and fails at a wrong one.
// CPU time and memory are those of the whole process, which should do nothing else meanwhile.
func (p *Plan) Measure(ctx context.Context, progress Progress) (*Run, error) {
	if p.lock != nil {
		options := p.lockOptions
		options.Progress = progress
		return p.lock.Run(ctx, options)
	}
	options := p.intersectOptions
	options.Progress = progress
	return p.intersect.Run(ctx, options)
}
