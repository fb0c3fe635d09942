package intersectbench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/internal/workload"
)

// An item is a workload, and the links that it runs on.
type item struct {
	workload.Workload
	sweep string
	sets  []string
	links []string
}

// A Plan is a request that has been checked.
type Plan struct {
	request runfile.Request
	items   []item
	methods []methods.Method
	seed    uint64
	// A suite fits its time by giving slow cells fewer trials, and leaving out the slowest.
	trials              int
	cellTime, trialTime float64 // seconds; 0 is no limit
}

func sweep(kind string, n int, links ...string) (items []item) {
	add := func(name string, w workload.Workload) {
		w.Name = name
		items = append(items, item{Workload: w, sweep: kind, links: links})
	}
	switch kind {
	case "overlap":
		for _, percent := range []float64{0, 10, 25, 50, 75, 90, 99, 100} {
			add(fmt.Sprintf("overlap-%v%%", percent), workload.Workload{Mine: n, Theirs: n, Common: int(float64(n) * percent / 100)})
		}
	case "size":
		for size := 1000; size <= 10*n; size *= 10 {
			add(fmt.Sprint("size-", size), workload.Workload{Mine: size, Theirs: size, Common: size / 100 * 99})
		}
	case "key":
		for _, size := range []int{8, 64, 512, 4096} {
			add(fmt.Sprintf("key-%dB", size), workload.Workload{Mine: n / 10, Theirs: n / 10, Common: n / 20, KeyBytes: size})
		}
	}
	return items
}

func named(links []string, names ...string) (items []item) {
	for _, w := range workload.Named {
		if len(names) == 0 || slices.Contains(names, w.Name) {
			items = append(items, item{Workload: w, links: links})
		}
	}
	return items
}

// NewPlan checks a request, for the given methods. Its errors are the caller's.
func NewPlan(r runfile.Request, available []methods.Method) (*Plan, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	p := &Plan{request: r, seed: 1, trials: 5, methods: available}
	if r.Seed != nil {
		p.seed = *r.Seed
	}
	if r.Suite == "" && len(r.Workloads) == 0 {
		p.request.Suite = "quick"
	}
	switch p.request.Suite {
	case "quick":
		p.trials, p.trialTime = 3, 10
		p.items = slices.Concat(named([]string{"lan"}, "disjoint"), named([]string{"lan", "wan"}, "high"), sweep("overlap", 1e4, "lan"), sweep("size", 1e4, "lan"))
	case "standard":
		p.trials, p.cellTime, p.trialTime = 11, 1.5, 10
		p.items = slices.Concat(named([]string{"loopback", "lan", "wan", "mobile"}), sweep("overlap", 1e5, "wan"), sweep("size", 1e5, "lan"), sweep("key", 1e5, "lan"))
	}
	if r.Trials > 0 {
		p.trials, p.cellTime = r.Trials, 0
	}
	if len(r.Workloads) > 0 {
		p.items, p.cellTime, p.trialTime = nil, 0, 0
		if r.Suite != "" { // of which only the trials are left
			p.request.Suite, p.request.Trials = "", p.trials
		}
	}
	for _, wanted := range r.Workloads {
		if err := p.add(wanted); err != nil {
			return nil, err
		}
	}
	links, err := runfile.Pick("link", r.Links, runfile.Links, func(l runfile.Link) string { return l.Name })
	if len(r.Links) > 0 {
		p.setLinks(namesOf(links, func(l runfile.Link) string { return l.Name }))
	}
	if err != nil {
		return nil, err
	}
	p.methods, err = runfile.Pick("method", r.Methods, available, func(m methods.Method) string { return m.Name })
	return p, err
}

func (p *Plan) setLinks(links []string) {
	for i := range p.items {
		p.items[i].links = links
	}
}

func namesOf[T any](all []T, name func(T) string) (names []string) {
	for _, one := range all {
		names = append(names, name(one))
	}
	return names
}

// Names are the workloads that have one.
func Names() []string {
	return append(namesOf(workload.Named, func(w workload.Workload) string { return w.Name }), "overlap-sweep", "size-sweep", "key-sweep")
}

func (p *Plan) add(w runfile.Wanted) error {
	links := []string{"loopback", "wan"}
	items := []item{{links: links, Workload: workload.Workload{Name: w.String(), Mine: w.Mine, Theirs: w.Theirs, Common: w.Common, KeyBytes: w.KeyBytes}}}
	switch kind, isSweep := strings.CutSuffix(w.Name, "-sweep"); {
	case w.Sets != nil:
		items[0].Name, items[0].sets = strings.Join(w.Sets, " and "), w.Sets
	case w.Name != "" && !slices.Contains(Names(), w.Name):
		return fmt.Errorf("there is no workload %.50q; there are %s", w.Name, strings.Join(Names(), ", "))
	case isSweep:
		items = sweep(kind, 1e5, "lan")
	case w.Name != "":
		if items = named(links, w.Name); !items[0].Available() {
			return fmt.Errorf("the workload %s needs Debian's wamerican, wbritish and wngerman", w.Name)
		}
	case w.Common < 0 || w.Common > min(w.Mine, w.Theirs) || max(w.Mine, w.Theirs) == 0:
		return fmt.Errorf("the workload %v needs keys on a side, and no more in common than either has", w)
	case w.KeyBytes != 0 && (w.KeyBytes < 8 || w.KeyBytes > 4096):
		return errors.New("generated keys have from 8 to 4096 bytes")
	}
	for _, it := range items {
		if !slices.ContainsFunc(p.items, func(other item) bool { return other.Name == it.Name }) {
			p.items = append(p.items, it)
		}
	}
	return nil
}

// CheckSize refuses a plan beyond so many keys on a side, bytes of keys in a
// workload, or sessions. sizeOf gives those of a stored set.
func (p *Plan) CheckSize(keysMax, bytesMax int64, sessionsMax int, sizeOf func(set string) (keys, bytes int64)) error {
	sessions := 0
	for _, it := range p.items {
		keys := int64(max(it.Mine, it.Theirs))
		bytes := 2 * min(keys, keysMax) * int64(cmp.Or(it.KeyBytes, 32))
		for _, name := range it.sets {
			n, size := sizeOf(name)
			keys, bytes = max(keys, n), bytes+size
		}
		if keys > keysMax || bytes > bytesMax {
			return fmt.Errorf("the workload %s is beyond the limit of %d keys on a side, and %d MiB of them", it.Name, keysMax, bytesMax>>20)
		}
		sessions += len(it.links) * len(p.methods) * p.trials
	}
	if sessions > sessionsMax {
		return fmt.Errorf("that is %d sessions, beyond the limit of %d", sessions, sessionsMax)
	}
	return nil
}

// command would repeat the run.
func (p *Plan) command(o *Options) string {
	words, r := []string{cmp.Or(o.Command, "setmeet bench run")}, p.request
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" && value != "0" {
				words = append(words, "--"+flag, shellescape.Quote(value))
			}
		}
	}
	add("suite", r.Suite)
	for _, w := range r.Workloads {
		if w.Sets != nil {
			add("files", strings.Join(w.Sets, ","))
		} else {
			add("workload", w.String())
		}
	}
	add("method", r.Methods...)
	add("link", r.Links...)
	add("trials", fmt.Sprint(r.Trials))
	if o.Browser != "" {
		add("peer", "wasm")
	}
	if o.Against != "" {
		add("against", "URL")
	}
	return strings.Join(append(words, "--seed", fmt.Sprint(p.seed)), " ")
}
