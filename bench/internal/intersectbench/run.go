// Package intersectbench measures real sessions over real sockets, and checks the
// result of every one. docs/benchmarks.md gives the method.
package intersectbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/external"
	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/transport"
)

// Options are the choices that only the machine's own user may make. They are kept
// out of the request, which may come from a server's client.
type Options struct {
	// Keys returns the keys of a file or a stored set that a workload names.
	Keys func(name string) ([][]byte, error)
	// Against is the URL of a server to use in place of this process and its
	// shaper, and Token is that server's full token.
	Against, Token string
	// Browser is the path of a Chromium, in which to run the client too. It cannot go with Against.
	Browser string
	// ExternalTimeout is how long an external method may make no progress. Zero means the default.
	ExternalTimeout time.Duration
	// OnServer says that a server makes the run, so that Keys reads its stored sets.
	OnServer bool
	// Hosts, if it is set, replaces the shapers. It gives by a link's name the address at
	// which this machine is reached across that link, and the server listens on every address.
	Hosts map[string]string
	// Command is how the run's command line begins, if another program than setmeet makes it.
	Command string
	// Progress is told how much of the run is done, from 0 to 1. It may be nil.
	Progress func(fraction float64, doing string)
}

// A server is where the server's side of the sessions runs.
type server interface {
	// store makes the pair's second set the one that sessions meet.
	store(ctx context.Context, sets *setPair) error
	// runTrial runs a session, and returns its sample and which keys it found shared.
	runTrial(ctx context.Context, t trial) (runfile.Sample, []bool, error)
	close() error
}

// A trial describes one session to run.
type trial struct {
	sets   *setPair
	method methods.Method
	link   runfile.Link
	seed   uint64
}

// limits bounds a trial's link. An external program has a watchdog of its own against silence.
func (t trial) limits() transport.Limits {
	if t.method.IsExternal() {
		return transport.Limits{Total: transport.DefaultLimits.Total}
	}
	return transport.DefaultLimits
}

// A runner is a run under way.
type runner struct {
	*Plan
	*Options
	run     *runfile.Run
	server  server
	browser *browser // It is nil unless the options name one.
}

// Run carries out the plan. A session with a wrong result ends it with an error.
func (p *Plan) Run(ctx context.Context, options Options) (_ *runfile.Run, err error) {
	if options.Progress == nil {
		options.Progress = func(float64, string) {}
	}
	r := &runner{Plan: p, Options: &options}
	r.run = runfile.Begin(runfile.Intersect, p.request, p.command(&options), p.seed)
	r.run.LinkModel = runfile.TCPModel
	if err := r.openServer(ctx); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.server.close()) }()
	if r.Browser != "" {
		r.browser, err = startBrowser(ctx, r.Browser, r.server.(*localServer))
		if err != nil {
			return nil, err
		}
		defer r.browser.close()
		r.run.Machine.Browser = r.browser.version
	}
	for _, m := range p.methods {
		if _, known := methods.Lookup(m.Name); !known && m.About != "" {
			r.run.Notes = append(r.run.Notes, m.About)
		}
		if m.IsExternal() {
			r.run.External = append(r.run.External, m.Name)
		}
	}
	for i, w := range p.workloads {
		if !w.Available() {
			r.run.Notes = append(r.run.Notes, "The workload "+w.Name+" was left out, for want of Debian's word lists.")
			continue
		}
		progress := func(part float64, doing string) {
			r.Progress((float64(i)+part)/float64(len(p.workloads)), doing)
		}
		if err := r.measure(ctx, w, progress); err != nil {
			return nil, fmt.Errorf("%s: %w", w.Name, err)
		}
	}
	r.run.End()
	return r.run, nil
}

// openServer also records the run's links, with what it measures of them.
func (r *runner) openServer(ctx context.Context) (err error) {
	if r.Against != "" {
		r.run.Links = []runfile.Link{{Name: runfile.Real}}
		r.setLinks(r.run.Links...)
		r.server, err = openRemote(ctx, r.Against, r.Token, &r.run.Links[0])
		return err
	}
	for _, link := range r.links {
		if slices.ContainsFunc(r.workloads, func(w plannedWorkload) bool { return w.runsOn(link) }) {
			r.run.Links = append(r.run.Links, link)
		}
	}
	r.Progress(0, "calibrating")
	r.server, err = openLocal(r.run.Links, r.Hosts)
	return err
}

// A plannedCell is a cell that is being measured.
type plannedCell struct {
	runfile.Cell
	method methods.Method
	link   runfile.Link
	trials int
}

// measure adds one workload and its cells to the run.
func (r *runner) measure(ctx context.Context, w plannedWorkload, progress func(float64, string)) error {
	progress(0, w.Name+": preparing")
	sets, err := r.load(w)
	if err != nil {
		return err
	}
	if err := r.server.store(ctx, sets); err != nil {
		return err
	}
	cells, err := r.warmUp(ctx, w, sets)
	if err != nil {
		return err
	}
	total := 0
	for _, c := range cells {
		total += c.trials
	}
	// Each cell has one trial before any has two, so that a slow spell hits them alike.
	done := 0
	for number := range r.trials {
		for i := range cells {
			c := cells[(i+number)%len(cells)]
			if number >= c.trials {
				continue
			}
			progress(float64(done)/float64(total), fmt.Sprintf("%s: %s on %s", w.Name, c.Method, c.Link))
			sample, err := r.runAndCheck(ctx, sets, c, uint64(number))
			if err != nil {
				return err
			}
			c.Samples = append(c.Samples, sample)
			done++
		}
	}
	r.run.Workloads = append(r.run.Workloads, sets.Workload)
	for _, c := range cells {
		r.run.Cells = append(r.run.Cells, c.Cell)
	}
	return nil
}

// warmUpTrial is the number of the trial that is not recorded. No recorded one has its seed.
const warmUpTrial = 1 << 32

// warmUp runs each method once without a shaper, and returns the cells to measure.
// It judges from bytes how many trials each link has time for, so that the answer
// is the same on every machine.
func (r *runner) warmUp(ctx context.Context, w plannedWorkload, sets *setPair) ([]*plannedCell, error) {
	var cells []*plannedCell
	var tooSlow []string
	for _, unshaped := range r.loopbackCells(w) {
		sample, err := r.runAndCheck(ctx, sets, &unshaped, warmUpTrial)
		if err != nil {
			return nil, err
		}
		for _, link := range r.run.Links {
			if !w.runsOn(link) {
				continue
			}
			seconds := estimateSeconds(sets, sample, link)
			if r.trialSecondsMax > 0 && seconds > r.trialSecondsMax {
				tooSlow = append(tooSlow, unshaped.Method+" on "+link.Name)
				continue
			}
			if seconds > transport.DefaultLimits.Total.Seconds() {
				return nil, fmt.Errorf("%s on %s would take over %v just to send, which is the limit of a session",
					unshaped.Method, link.Name, transport.DefaultLimits.Total)
			}
			c := unshaped
			c.link = link
			c.Link = link.Name
			c.trials = r.trialsFor(w, &c, seconds)
			cells = append(cells, &c)
		}
	}
	if len(tooSlow) > 0 {
		note := fmt.Sprintf("For %s, %s would take over %v s just to send, and the suite leaves that out.",
			w.Name, english.WordSeries(tooSlow, "and"), r.trialSecondsMax)
		r.run.Notes = append(r.run.Notes, note)
	}
	return cells, nil
}

// loopbackCells returns a cell for each method, and another for each that the browser has too.
func (r *runner) loopbackCells(w plannedWorkload) []plannedCell {
	var cells []plannedCell
	add := func(m methods.Method, peer string) {
		id := runfile.CellID{Workload: w.Name, Method: m.Name, Link: runfile.Loopback.Name, Peer: peer}
		cells = append(cells, plannedCell{Cell: runfile.Cell{CellID: id}, method: m, link: runfile.Loopback})
	}
	for _, m := range r.methods {
		add(m, runfile.Native)
	}
	if r.browser == nil {
		return cells
	}
	for _, m := range methods.OwnProtocol {
		if slices.ContainsFunc(r.methods, func(wanted methods.Method) bool { return wanted.Name == m.Name }) {
			add(m, runfile.Wasm)
		}
	}
	return cells
}

// estimateSeconds guesses a trial's length on a link from the traffic of another trial.
func estimateSeconds(sets *setPair, sample runfile.Sample, link runfile.Link) float64 {
	const setUpSeconds, secondsPerKey = 0.01, 2e-7
	roundTrips := 1 + float64(sample.Messages)/2
	seconds := setUpSeconds + secondsPerKey*float64(sets.Mine+sets.Theirs) + link.RoundTrip().Seconds()*roundTrips
	if link.Shaped() {
		seconds += 8 * float64(max(sample.BytesSent, sample.BytesReceived)) / link.BitsPerSecond
	}
	return seconds
}

// trialsFor returns how many trials a cell gets if each takes so many seconds. That
// is at least three, unless one alone takes longer than a whole cell should.
func (r *runner) trialsFor(w plannedWorkload, c *plannedCell, seconds float64) int {
	if r.cellSecondsMax == 0 || r.isHeadline(w, c) {
		return r.trials
	}
	fitting := int(r.cellSecondsMax / seconds)
	if fitting == 0 {
		return 1
	}
	return min(max(fitting, 3), r.trials)
}

// isHeadline reports whether the reports quote the cell's bytes, in which case it keeps
// every trial. Those bytes are the same on any link, so the cell is on the fastest.
func (r *runner) isHeadline(w plannedWorkload, c *plannedCell) bool {
	fastest := r.run.Links[slices.IndexFunc(r.run.Links, w.runsOn)]
	return w.sweep == "" && c.method.Role == methods.ForBytes && c.Peer == runfile.Native && c.Link == fastest.Name
}

// runAndCheck runs the trial of a cell that has the given number, and checks its result.
func (r *runner) runAndCheck(ctx context.Context, sets *setPair, c *plannedCell, number uint64) (runfile.Sample, error) {
	seed := ids.Mix(ids.Mix(r.seed)+number) >> 11 // A JavaScript number holds 53 bits.
	runtime.GC()
	sample, shared, err := r.runTrial(ctx, c.Peer, trial{sets: sets, method: c.method, link: c.link, seed: seed})
	if err == nil {
		err = sets.check(shared)
	}
	// An interruption breaks the session too, and is the better explanation.
	err = cmp.Or(context.Cause(ctx), err)
	if err != nil {
		return sample, fmt.Errorf("%s on %s: %w", c.Method, c.Link, err)
	}
	return sample, nil
}

// runTrial runs a session with the client that its method and peer call for.
func (r *runner) runTrial(ctx context.Context, peer string, t trial) (runfile.Sample, []bool, error) {
	switch {
	case peer == runfile.Wasm:
		return r.browser.runTrial(ctx, t)
	case t.method.IsExternal():
		return r.server.(*localServer).runProgram(ctx, t, cmp.Or(r.ExternalTimeout, external.DefaultTimeout))
	}
	return r.server.runTrial(ctx, t)
}
