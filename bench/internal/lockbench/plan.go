// Package lockbench measures locks: peers in this process take turns over real
// sockets, and every entry is checked to be alone. docs/benchmarks.md gives the method.
package lockbench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/internal/transport"
)

const (
	peersMax  = 64 // Every two peers may have a connection each way.
	trialsMax = 10_000
)

// A Plan is a request that has been checked.
type Plan struct {
	request   runfile.Request
	workloads []runfile.LockWorkload
	methods   []Method
	trials    int
	seed      uint64
}

// A suite measures each of its numbers of peers under every load.
type suite struct {
	peers  []int
	trials int
}

var suites = map[string]suite{
	"quick":    {peers: []int{1, 2, 8}, trials: 3},
	"standard": {peers: []int{1, 2, 4, 8, 16, 32}, trials: 7},
}

// openRequests returns how many of a workload's peers want the lock at a time.
func openRequests(w runfile.LockWorkload) int {
	switch w.Load {
	case runfile.Saturated:
		return w.Peers
	case runfile.Medium:
		return max(1, w.Peers/2)
	}
	return 1
}

// NewPlan checks a request, which may name any of the available methods. Every
// error that it returns is a fault of the request.
func NewPlan(r runfile.Request, available []Method) (*Plan, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.Links, func(link string) bool { return link != runfile.Loopback.Name }) {
		return nil, errors.New("a lock is measured on loopback alone")
	}
	if len(r.Workloads) == 0 {
		r.Suite = cmp.Or(r.Suite, "quick")
	}
	suite := suites[r.Suite]
	p := &Plan{request: r, trials: cmp.Or(r.Trials, suite.trials, 5), seed: 1}
	if r.Seed != nil {
		p.seed = *r.Seed
	}
	for _, peers := range suite.peers {
		for _, load := range runfile.Loads {
			w := runfile.LockWorkload{Peers: peers, Load: load}
			// With few peers, a heavier load would only repeat the light one.
			if load == runfile.Light || openRequests(w) > 1 {
				p.workloads = append(p.workloads, w)
			}
		}
	}
	for _, spec := range r.Workloads {
		w, err := parseWorkload(spec)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(p.workloads, w) {
			p.workloads = append(p.workloads, w)
		}
	}
	methods, err := runfile.Pick("method", r.Methods, available, func(m Method) string { return m.Name })
	if err != nil {
		return nil, err
	}
	p.methods = methods
	trials := len(p.workloads) * len(p.methods) * p.trials
	if trials > trialsMax {
		return nil, fmt.Errorf("that is %d trials in all, and the limit is %d", trials, trialsMax)
	}
	return p, nil
}

func parseWorkload(spec runfile.WorkloadSpec) (runfile.LockWorkload, error) {
	number, load, _ := strings.Cut(spec.Name, "-")
	peers, err := strconv.Atoi(number)
	if err != nil || peers < 1 || peers > peersMax || !slices.Contains(runfile.Loads, load) {
		return runfile.LockWorkload{}, fmt.Errorf("a lock's workload is 1 to %d peers and light, medium or saturated, such as 8-saturated; not %.50q", peersMax, spec)
	}
	return runfile.LockWorkload{Peers: peers, Load: load}, nil
}

// command returns the command line that would repeat the run.
func (p *Plan) command(o *Options) string {
	var words []string
	if p.request.Suite != "" {
		words = append(words, "--suite", p.request.Suite)
	}
	for _, w := range p.request.Workloads {
		words = append(words, "--workload", w.Name)
	}
	for _, name := range p.request.Methods {
		words = append(words, "--method", name)
	}
	if o.Against != nil && o.Command == "" {
		words = append(words, "--against", "URL")
	}
	words = append(words, p.request.TagFlags()...)
	words = append(words, "--trials", fmt.Sprint(p.trials), "--seed", fmt.Sprint(p.seed))
	return cmp.Or(o.Command, "setmeet bench lock") + " " + transport.Quote(words...)
}
