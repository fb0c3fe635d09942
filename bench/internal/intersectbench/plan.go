package intersectbench

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// A Plan is a request that has been checked.
type Plan struct {
	request   runfile.Request
	workloads []plannedWorkload
	methods   []methods.Method
	links     []runfile.Link // It holds the links that the workloads may name, the fastest first.
	seed      uint64
	trials    int

	// A suite fits its time in two ways, for which 0 is no limit. A cell gets fewer
	// trials if they would take over cellSecondsMax together, and it is left out if
	// one would take over trialSecondsMax.
	cellSecondsMax, trialSecondsMax float64
}

// NewPlan checks a request, which may name any of the available methods. One that
// names none gets all but the external ones. Every error is a fault of the request.
func NewPlan(r runfile.Request, available []methods.Method) (*Plan, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	p := &Plan{request: r, links: runfile.Links, seed: 1, trials: 5}
	if r.Seed != nil {
		p.seed = *r.Seed
	}
	if r.Suite == "" && len(r.Workloads) == 0 {
		p.request.Suite = "quick"
	}
	p.useSuite(p.request.Suite)
	if r.Trials > 0 {
		p.trials = r.Trials
		p.cellSecondsMax = 0
	}
	if len(r.Workloads) > 0 {
		p.dropSuite()
	}
	for _, spec := range r.Workloads {
		if err := p.add(spec); err != nil {
			return nil, err
		}
	}
	links, err := runfile.ParseLinks(r.Links)
	if err != nil {
		return nil, err
	}
	if len(links) > 0 {
		p.setLinks(links...)
	}
	if len(r.Methods) == 0 {
		available = slices.DeleteFunc(slices.Clone(available), methods.Method.IsExternal)
	}
	p.methods, err = runfile.Pick("method", r.Methods, available, func(m methods.Method) string { return m.Name })
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Plan) useSuite(name string) {
	switch name {
	case "quick":
		p.trials = 3
		p.trialSecondsMax = 10
		p.workloads = slices.Concat(
			named([]string{"lan"}, "disjoint"),
			named([]string{"lan", "wan"}, "high"),
			sweep("overlap", 1e4, "lan"),
			sweep("size", 1e4, "lan"))
	case "standard":
		p.trials = 11
		p.cellSecondsMax = 1.5
		p.trialSecondsMax = 10
		p.workloads = slices.Concat(
			named([]string{"loopback", "lan", "wan", "mobile"}),
			sweep("overlap", 1e5, "wan"),
			sweep("size", 1e5, "lan"),
			sweep("key", 1e5, "lan"))
	}
}

// dropSuite keeps nothing of a suite but its number of trials, which is all that
// counts in a request with workloads of its own.
func (p *Plan) dropSuite() {
	p.workloads = nil
	p.cellSecondsMax = 0
	p.trialSecondsMax = 0
	if p.request.Suite != "" {
		p.request.Suite = ""
		p.request.Trials = p.trials
	}
}

// setLinks makes every workload run on the given links.
func (p *Plan) setLinks(links ...runfile.Link) {
	p.links = links
	var names []string
	for _, link := range links {
		names = append(names, link.Name)
	}
	for i := range p.workloads {
		p.workloads[i].links = names
	}
}

// add adds the workloads that a spec asks for, but for those that the plan has already.
func (p *Plan) add(spec runfile.WorkloadSpec) error {
	workloads, err := expand(spec)
	if err != nil {
		return err
	}
	for _, w := range workloads {
		if !slices.ContainsFunc(p.workloads, func(other plannedWorkload) bool { return other.Name == w.Name }) {
			p.workloads = append(p.workloads, w)
		}
	}
	return nil
}

// Limits bound the size of a plan.
type Limits struct {
	Keys     int64 // It is the most keys on one side of a workload.
	Bytes    int64 // It is the most bytes of keys in a workload, on both sides together.
	Sessions int   // It is the most trials in the whole run.
	// SizeOf returns the size of a set that a workload names. If it is nil, such sets are not counted.
	SizeOf func(set string) (keys, bytes int64)
}

// CheckSize refuses a plan that is beyond the limits.
func (p *Plan) CheckSize(limits Limits) error {
	sessions := 0
	for _, w := range p.workloads {
		keys := int64(max(w.Mine, w.Theirs))
		// The count is capped so that the product cannot overflow.
		bytes := 2 * min(keys, limits.Keys) * int64(cmp.Or(w.KeyBytes, 32))
		if limits.SizeOf != nil {
			for _, name := range w.sets {
				setKeys, setBytes := limits.SizeOf(name)
				keys = max(keys, setKeys)
				bytes += setBytes
			}
		}
		if keys > limits.Keys || bytes > limits.Bytes {
			return fmt.Errorf("the workload %s is beyond the limit of %d keys on a side, and %d MiB of them", w.Name, limits.Keys, limits.Bytes>>20)
		}
		sessions += len(w.links) * len(p.methods) * p.trials
	}
	if sessions > limits.Sessions {
		return fmt.Errorf("that is %d sessions, beyond the limit of %d", sessions, limits.Sessions)
	}
	return nil
}
