// Package intersectbench measures real sessions over real sockets, and checks the result
// of every one. docs/benchmarks.md gives the method.
package intersectbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/internal/ids"
)

// Options are what only the machine's own user may choose.
type Options struct {
	// Keys returns those of a file or a stored set that a workload names.
	Keys func(name string) ([][]byte, error)
	// Against is a server to use in place of this process and its shaper.
	Against, Token string
	// Browser is a Chromium, in which to run the client too.
	Browser string

	Command  string // how the run's command begins, if it is another program's
	Progress func(fraction float64, doing string)
}

// data is a workload in memory.
type data struct {
	runfile.Workload
	mine, theirs [][]byte
	truth        []bool // for each of mine
}

// A site is where the server's side runs.
type site interface {
	// hold makes the workload's set the one that sessions meet.
	hold(ctx context.Context, d *data) error
	// trial returns a session's sample and its result.
	trial(ctx context.Context, d *data, m methods.Method, link runfile.Link, seed uint64) (runfile.Sample, []bool, error)
	close() error
}

type runner struct {
	*Plan
	*Options
	run     *runfile.Run
	site    site
	browser *browser
}

// Run carries out the plan. A wrong result ends it.
func (p *Plan) Run(ctx context.Context, options Options) (_ *runfile.Run, err error) {
	r := &runner{Plan: p, Options: &options, run: runfile.Begin(runfile.Intersect, p.request.Label, p.command(&options), p.seed)}
	if r.Progress == nil {
		r.Progress = func(float64, string) {}
	}
	if err := r.open(ctx); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.site.close()) }()
	if r.Browser != "" {
		if r.browser, err = startBrowser(ctx, r.Browser, r.site.(*local)); err != nil {
			return nil, err
		}
		defer r.browser.close()
		r.run.Machine.Browser = r.browser.version
	}
	for i, it := range p.items {
		if !it.Available() {
			r.run.Notes = append(r.run.Notes, "The workload "+it.Name+" was left out, for want of Debian's word lists.")
		} else if err := r.measure(ctx, it, func(part float64, doing string) { r.Progress((float64(i)+part)/float64(len(p.items)), doing) }); err != nil {
			return nil, fmt.Errorf("%s: %w", it.Name, err)
		}
	}
	r.run.End()
	return r.run, nil
}

func (r *runner) open(ctx context.Context) (err error) {
	if r.Against != "" {
		r.setLinks([]string{runfile.Real})
		r.run.Links = []runfile.Link{{Name: runfile.Real}}
		r.site, err = openRemote(ctx, r.Against, r.Token, &r.run.Links[0])
		return err
	}
	for _, link := range runfile.Links {
		if slices.ContainsFunc(r.items, func(it item) bool { return slices.Contains(it.links, link.Name) }) {
			r.run.Links = append(r.run.Links, link)
		}
	}
	r.Progress(0, "calibrating")
	r.site, err = openLocal(r.run.Links)
	return err
}

func (r *runner) load(it item) (d *data, err error) {
	d = &data{Workload: runfile.Workload{Name: it.Name, Sweep: it.sweep}}
	if it.sets == nil {
		d.mine, d.theirs, err = it.Elements(r.seed)
	} else if d.mine, err = r.Keys(it.sets[0]); err == nil {
		d.theirs, err = r.Keys(it.sets[1])
	}
	if err != nil {
		return nil, err
	}
	// The truth comes from a plain map, and not from how the sets were made.
	sides, size := make(map[string]uint8, len(d.theirs)), 0
	for side, keys := range []*[][]byte{&d.theirs, &d.mine} {
		*keys = slices.DeleteFunc(*keys, func(key []byte) bool {
			if r.Against != "" {
				uploadable(key)
			}
			seen := sides[string(key)]
			if seen>>side == 0 {
				sides[string(key)], size = seen|1<<side, size+len(key)
				d.truth, d.Common = append(d.truth, seen == 1), d.Common+int(seen)
			}
			return seen>>side != 0
		})
	}
	d.Mine, d.Theirs, d.truth = len(d.mine), len(d.theirs), d.truth[len(d.theirs):]
	d.KeyBytes = float64(100*size/max(d.Mine+d.Theirs, 1)) / 100
	return d, nil
}

// A cell is one under way.
type cell struct {
	runfile.Cell
	method methods.Method
	link   runfile.Link
	trials int
}

func (r *runner) measure(ctx context.Context, it item, progress func(float64, string)) error {
	progress(0, it.Name+": preparing")
	d, err := r.load(it)
	if err == nil {
		err = r.site.hold(ctx, d)
	}
	if err != nil {
		return err
	}
	cells, err := r.warmUp(ctx, it, d)
	if err != nil {
		return err
	}
	total, done := 0, 0
	for _, c := range cells {
		total += c.trials
	}
	// Each cell has one trial before any has two, so that a slow spell hits them alike.
	for trial := range r.trials {
		for i := range cells {
			if c := cells[(i+trial)%len(cells)]; trial < c.trials {
				progress(float64(done)/float64(total), fmt.Sprintf("%s: %s on %s", it.Name, c.Method, c.Link))
				sample, err := r.trial(ctx, d, c, c.link, uint64(trial))
				if err != nil {
					return err
				}
				c.Samples, done = append(c.Samples, sample), done+1
			}
		}
	}
	r.run.Workloads = append(r.run.Workloads, d.Workload)
	for _, c := range cells {
		r.run.Cells = append(r.run.Cells, c.Cell)
	}
	return nil
}

// warmUp runs each method once without a shaper. Its bytes tell how many trials
// each link has time for, and the same on every machine.
func (r *runner) warmUp(ctx context.Context, it item, d *data) (cells []*cell, err error) {
	var entrants []cell
	for _, m := range r.methods {
		entrants = append(entrants, cell{Cell: runfile.Cell{Key: runfile.Key{Workload: it.Name, Method: m.Name, Peer: "native"}}, method: m})
	}
	for _, m := range methods.Spoken {
		if r.browser != nil && slices.ContainsFunc(r.methods, func(other methods.Method) bool { return other.Name == m.Name }) {
			entrants = append(entrants, cell{Cell: runfile.Cell{Key: runfile.Key{Workload: it.Name, Method: m.Name, Peer: "wasm"}}, method: m})
		}
	}
	var tooSlow []string
	for _, entrant := range entrants {
		warm, err := r.trial(ctx, d, &entrant, runfile.Links[0], 1<<32)
		if err != nil {
			return nil, err
		}
		for _, link := range r.run.Links {
			c := entrant
			c.link, c.Link, c.trials = link, link.Name, r.trials
			seconds := 0.01 + 2e-7*float64(d.Mine+d.Theirs) + link.RoundTrip().Seconds()*(1+float64(warm.Messages)/2)
			if link.BitsPerSecond > 0 {
				seconds += 8 * float64(max(warm.BytesSent, warm.BytesReceived)) / link.BitsPerSecond
			}
			if r.cellTime > 0 && !r.isHeadline(it, c.Key) {
				// Three at least, unless one alone is slower than a cell should be.
				c.trials = min(max(int(r.cellTime/seconds), 1+2*min(int(r.cellTime/seconds), 1)), r.trials)
			}
			switch {
			case !slices.Contains(it.links, link.Name):
			case r.trialTime > 0 && seconds > r.trialTime:
				tooSlow = append(tooSlow, c.Method+" on "+c.Link)
			default:
				cells = append(cells, &c)
			}
		}
	}
	if len(tooSlow) > 0 {
		r.run.Notes = append(r.run.Notes, fmt.Sprintf("For %s, %s would take over %v s just to send, and the suite leaves that out.",
			it.Name, english.WordSeries(tooSlow, "and"), r.trialTime))
	}
	return cells, nil
}

// isHeadline picks the cell whose bytes are quoted, which keeps every trial. They are
// the same on any link, so it is on the fastest.
func (r *runner) isHeadline(it item, k runfile.Key) bool {
	fastest := slices.IndexFunc(r.run.Links, func(l runfile.Link) bool { return slices.Contains(it.links, l.Name) })
	return it.sweep == "" && k.Method == "auto-bytes" && k.Peer == "native" && k.Link == r.run.Links[fastest].Name
}

func (r *runner) trial(ctx context.Context, d *data, c *cell, link runfile.Link, trial uint64) (sample runfile.Sample, err error) {
	run := r.site.trial
	if c.Peer == "wasm" {
		run = r.browser.trial
	}
	runtime.GC()
	// Within what JavaScript can hold.
	sample, shared, err := run(ctx, d, c.method, link, ids.Mix(ids.Mix(r.seed)+trial)>>11)
	if err == nil && !slices.Equal(shared, d.truth) {
		err = errors.New("the result is wrong")
	}
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		err = fmt.Errorf("%s on %s: %w", c.Method, link.Name, err)
	}
	return sample, err
}
