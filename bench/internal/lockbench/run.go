package lockbench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	descriptive "github.com/montanaflynn/stats"
	"golang.org/x/sync/errgroup"

	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

// A Contender is one peer of some lock.
type Contender interface {
	Lock(ctx context.Context) error
	Unlock() error
	// Traffic returns totals, whose sums over all peers count each message once for each link that it crosses.
	Traffic() (messages, bytes int64)
	Close() error
}

// A Method is a kind of lock.
type Method struct {
	Name, About string
	// Start makes a new lock, and returns its peers: after an error, those to close.
	Start func(ctx context.Context, site *Site, peers int) ([]Contender, error)
	// Pairing is the time that two peers take to link up when they first meet.
	Pairing time.Duration
}

// Options are what only the machine's own user may choose.
type Options struct {
	Against *url.URL // a server to use in place of one in this process
	Token   string

	TrialTime time.Duration // a quarter of a second if zero
	Command   string        // how the run's command begins, if it is another program's
	Progress  func(fraction float64, doing string)
}

// Run carries out the plan. Two peers inside at once end it.
func (p *Plan) Run(ctx context.Context, options Options) (*runfile.Run, error) {
	run := runfile.Begin(runfile.Lock, p.request.Label, p.command(&options), p.seed)
	options.TrialTime = cmp.Or(options.TrialTime, 250*time.Millisecond)
	site, err := openSite(options.Against, options.Token)
	if err != nil {
		return nil, err
	}
	defer site.close()
	run.Notes = []string{fmt.Sprintf("A trial lasts %v. %s", options.TrialTime, site.about)}
	for _, m := range p.methods {
		run.Notes = append(run.Notes, m.About)
	}
	for i, crowd := range p.crowds {
		cells, err := p.measure(ctx, site, crowd, options.TrialTime, func(part float64) {
			if options.Progress != nil {
				options.Progress((float64(i)+part)/float64(len(p.crowds)), crowd.String())
			}
		})
		if err != nil {
			return nil, fmt.Errorf("%v: %w", crowd, cmp.Or(context.Cause(ctx), err))
		}
		run.Locks = append(run.Locks, cells...)
	}
	run.End()
	return run, nil
}

// measure has the methods take turns, so that whatever else the machine does falls on all alike.
func (p *Plan) measure(ctx context.Context, site *Site, crowd runfile.Crowd, length time.Duration, progress func(float64)) (cells []runfile.LockCell, err error) {
	random := rand.New(rand.NewPCG(p.seed, uint64(crowd.Peers)))
	var groups [][]Contender
	defer func() {
		for _, c := range slices.Concat(groups...) {
			_ = c.Close() // the figures are in
		}
	}()
	for _, m := range p.methods {
		group, err := m.Start(ctx, site, crowd.Peers)
		if groups = append(groups, group); err == nil {
			_, err = trial(ctx, group, 1, length/4+time.Duration(crowd.Peers*crowd.Peers)*m.Pairing, random)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.Name, err)
		}
		cells = append(cells, runfile.LockCell{Crowd: crowd, Method: m.Name})
	}
	for t := range p.trials {
		progress(float64(t) / float64(p.trials))
		for i, group := range groups {
			s, err := trial(ctx, group, wanting(crowd), length, random)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", cells[i].Method, err)
			}
			cells[i].Samples = append(cells[i].Samples, s)
		}
	}
	return cells, nil
}

// A bout is one trial under way.
type bout struct {
	group []Contender
	end   time.Time

	mu     sync.Mutex
	random *rand.Rand
	idle   []int

	inside    atomic.Int32
	last      atomic.Int64
	handOvers atomic.Int64
}

// trial keeps so many requests open, each from a peer chosen at random among the others.
func trial(ctx context.Context, group []Contender, wanting int, length time.Duration, random *rand.Rand) (s runfile.LockSample, err error) {
	b, start := &bout{group: group, random: random, idle: random.Perm(len(group))}, time.Now()
	b.end = start.Add(length)
	b.last.Store(-1)
	messages, bytes := traffic(group)
	waits := make([][]float64, wanting)
	ctx, cancel := context.WithTimeoutCause(ctx, length+time.Minute, errors.New("a peer was not served within a minute"))
	defer cancel()
	workers, ctx := errgroup.WithContext(ctx)
	for i := range waits {
		workers.Go(func() (err error) {
			waits[i], err = b.work(ctx)
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return s, err
	}
	s.Seconds, s.HandOvers = time.Since(start).Seconds(), b.handOvers.Load()
	s.Messages, s.Bytes = traffic(group)
	all := slices.Concat(waits...)
	s.Entries, s.Messages, s.Bytes, s.P99WaitMs = int64(len(all)), s.Messages-messages, s.Bytes-bytes, stats.Percentile(all, 99)
	s.MeanWaitMs, err = descriptive.Mean(all)
	return s, err
}

func traffic(group []Contender) (messages, bytes int64) {
	for _, c := range group {
		m, b := c.Traffic()
		messages, bytes = messages+m, bytes+b
	}
	return messages, bytes
}

func (b *bout) work(ctx context.Context) (waits []float64, err error) {
	for peer, over := -1, false; !over; {
		peer = b.swap(peer)
		asked := time.Now()
		if err := b.group[peer].Lock(ctx); err != nil {
			return nil, err
		}
		alone := b.inside.Add(1) == 1
		wait := time.Since(asked)
		if before := b.last.Swap(int64(peer)); before >= 0 && before != int64(peer) {
			b.handOvers.Add(1)
		}
		if b.inside.Add(-1) != 0 || !alone {
			return nil, errors.New("two peers were inside at once")
		}
		if err := b.group[peer].Unlock(); err != nil {
			return nil, err
		}
		waits, over = append(waits, 1e3*wait.Seconds()), asked.After(b.end)
	}
	return waits, nil
}

// swap gives back a peer, unless it is -1, and takes any idle one, which may be the same.
func (b *bout) swap(peer int) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if peer >= 0 {
		b.idle = append(b.idle, peer)
	}
	at, last := b.random.IntN(len(b.idle)), len(b.idle)-1
	peer, b.idle[at] = b.idle[at], b.idle[last]
	b.idle = b.idle[:last]
	return peer
}
