package lockbench

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"time"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// A Peer is one member of some lock.
type Peer interface {
	Lock(ctx context.Context) error
	Unlock() error
	// Traffic returns the peer's totals so far. Their sums over all peers count
	// each message once for each link that it crosses.
	Traffic() (messages, bytes int64)
	Close() error
}

// A Method is a kind of lock.
type Method struct {
	Name string
	// About is a sentence for the report's reader. The run keeps it in its notes.
	About string
	// Start makes a new lock, and returns its peers. With an error, it returns
	// those that it had made by then, for the caller to close.
	Start func(ctx context.Context, server *Server, peers int) ([]Peer, error)
	// ConnectTime is how long two peers take to connect when they first meet. The
	// warm-up allows that for every pair.
	ConnectTime time.Duration
}

// Methods lists setmeet's two methods, and then the baselines.
var Methods = []Method{direct, relay, askEveryone, central}

// Options are the choices that only the machine's own user may make. They are kept
// out of the request, which may come from a server's client.
type Options struct {
	// Against is a server to use in place of one in this process, and Token is its token.
	Against *url.URL
	Token   string
	// TrialTime is the length of a trial, by default a quarter of a second.
	TrialTime time.Duration
	// Command is how the run's command line begins, if another program than setmeet makes it.
	Command string
	// Progress is told how much of the run is done, from 0 to 1. It may be nil.
	Progress func(fraction float64, doing string)
}

// Run carries out the plan. It ends with an error if two peers are ever inside at once.
func (p *Plan) Run(ctx context.Context, options Options) (*runfile.Run, error) {
	run := runfile.Begin(runfile.Lock, p.request, p.command(&options), p.seed)
	trialTime := cmp.Or(options.TrialTime, 250*time.Millisecond)
	server, err := openServer(options.Against, options.Token)
	if err != nil {
		return nil, err
	}
	defer server.close()
	run.Notes = []string{fmt.Sprintf("A trial lasts %v. %s", trialTime, server.about)}
	for _, m := range p.methods {
		run.Notes = append(run.Notes, m.About)
	}
	for i, w := range p.workloads {
		progress := func(part float64) {
			if options.Progress != nil {
				options.Progress((float64(i)+part)/float64(len(p.workloads)), w.String())
			}
		}
		cells, err := p.measure(ctx, server, w, trialTime, progress)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", w, cmp.Or(context.Cause(ctx), err))
		}
		run.Locks = append(run.Locks, cells...)
	}
	run.End()
	return run, nil
}

// measure returns a cell for each method on one workload. The methods take turns,
// so that whatever else the machine does falls on all alike.
func (p *Plan) measure(ctx context.Context, server *Server, w runfile.LockWorkload, trialTime time.Duration, progress func(float64)) ([]runfile.LockCell, error) {
	random := rand.New(rand.NewPCG(p.seed, uint64(w.Peers)))
	var cells []runfile.LockCell
	var groups [][]Peer
	defer func() {
		for _, peer := range slices.Concat(groups...) {
			_ = peer.Close() // A failure now changes no figure.
		}
	}()
	for _, m := range p.methods {
		group, err := m.Start(ctx, server, w.Peers)
		groups = append(groups, group)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
		warmUp := trialTime/4 + time.Duration(w.Peers*w.Peers)*m.ConnectTime
		if _, err := runTrial(ctx, group, 1, warmUp, random); err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
		cells = append(cells, runfile.LockCell{LockWorkload: w, Method: m.Name})
	}
	for number := range p.trials {
		progress(float64(number) / float64(p.trials))
		for i, group := range groups {
			sample, err := runTrial(ctx, group, openRequests(w), trialTime, random)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", cells[i].Method, err)
			}
			cells[i].Samples = append(cells[i].Samples, sample)
		}
	}
	return cells, nil
}
