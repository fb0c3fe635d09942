// Package lockbench measures locks: peers in this process take turns over real
// sockets, and every entry is checked to be alone. docs/lock.md gives the method.
package lockbench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

const (
	peersMax  = 64 // each two of them may have a link each way
	trialsMax = 10_000
)

// A Plan is a request that has been checked.
type Plan struct {
	request runfile.Request
	crowds  []runfile.Crowd
	methods []Method
	trials  int
	seed    uint64
}

var suites = map[string]struct {
	peers  []int
	trials int
}{"quick": {[]int{1, 2, 8}, 3}, "standard": {[]int{1, 2, 4, 8, 16, 32}, 7}}

// wanting is how many of a crowd want the lock at a time.
func wanting(c runfile.Crowd) int {
	return max(1, slices.Index(runfile.Loads, c.Load)*c.Peers/(len(runfile.Loads)-1))
}

// NewPlan checks a request, for the given methods. Its errors are the caller's.
func NewPlan(r runfile.Request, available []Method) (p *Plan, err error) {
	if len(r.Workloads) == 0 {
		r.Suite = cmp.Or(r.Suite, "quick")
	}
	suite := suites[r.Suite]
	p = &Plan{request: r, trials: cmp.Or(r.Trials, suite.trials, 5), seed: *cmp.Or(r.Seed, new(uint64(1)))}
	if err := r.Check(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.Links, func(link string) bool { return link != "loopback" }) {
		return nil, errors.New("a lock is measured on loopback alone")
	}
	for _, peers := range suite.peers {
		for _, load := range runfile.Loads {
			// Few peers make fewer different loads.
			if c := (runfile.Crowd{Peers: peers, Load: load}); load == "light" || wanting(c) > 1 {
				p.crowds = append(p.crowds, c)
			}
		}
	}
	for _, w := range r.Workloads {
		number, load, _ := strings.Cut(w.Name, "-")
		peers, _ := strconv.Atoi(number) // 0 is refused
		if peers < 1 || peers > peersMax || !slices.Contains(runfile.Loads, load) {
			return nil, fmt.Errorf("a lock's workload is 1 to %d peers and light, medium or saturated, such as 8-saturated; not %.50q", peersMax, w)
		}
		if c := (runfile.Crowd{Peers: peers, Load: load}); !slices.Contains(p.crowds, c) {
			p.crowds = append(p.crowds, c)
		}
	}
	if p.methods, err = runfile.Pick("method", r.Methods, available, func(m Method) string { return m.Name }); err != nil {
		return nil, err
	}
	if n := len(p.crowds) * len(p.methods) * p.trials; n > trialsMax {
		return nil, fmt.Errorf("that is %d trials in all, and the limit is %d", n, trialsMax)
	}
	return p, nil
}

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
	return fmt.Sprint(cmp.Or(o.Command, "setmeet bench lock"), " ", shellescape.QuoteCommand(words), " --trials ", p.trials, " --seed ", p.seed)
}
