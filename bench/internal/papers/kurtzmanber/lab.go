// Package kurtzmanber repeats the experiment of Kurtz and Manber's report (1984),
// checks its analysis, and measures what it leaves open. Every figure comes from
// real sessions between two of intersect's state machines.
package kurtzmanber

import (
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/stoprule"
	"github.com/setmeet/setmeet/internal/workload"
	"github.com/setmeet/setmeet/intersect"
)

// Sizes are those of two sets and of their intersection.
type Sizes struct {
	Mine   int `json:"mine"`
	Theirs int `json:"theirs"`
	Common int `json:"common"`
}

func (s Sizes) cells() float64 { return float64(s.Mine + s.Theirs) }

func (s Sizes) state() State {
	return State{R: float64(s.Mine-s.Common) / s.cells(), G: float64(s.Theirs-s.Common) / s.cells(), B: float64(s.Common) / s.cells()}
}

// A trial is one session, as the client saw it.
type trial struct {
	history stoprule.History // its N is right only for tables of n + m cells
	bits    float64
	common  int
	doubt   float64
}

// settled is section 4's τ: the rounds until no stranger is left.
func (t trial) settled(s Sizes) float64 {
	at := slices.IndexFunc(t.history, func(r stoprule.Round) bool { return r.X+r.Y == 2*float64(s.Common) })
	if at < 0 {
		at = len(t.history)
	}
	return float64(at)
}

// toTheEnd all but never stops while a stranger is left.
var toTheEnd = intersect.PaperOptions{Stop: intersect.Stable, Q: 20}

// A lab runs sessions. The same seed gives the same results.
type lab struct {
	seed    uint64
	trials  int
	advance func() // after each batch of sessions
	err     error
}

// run keeps one pair of random sets and draws new hash functions for each trial.
// After a failure it goes on, and the first error stays in the lab.
func (l *lab) run(s Sizes, options intersect.PaperOptions, trials int) []trial {
	l.seed = ids.Mix(l.seed + 1)
	mine, theirs, _ := workload.Workload{Mine: s.Mine, Theirs: s.Theirs, Common: s.Common}.Elements(l.seed) // only files can fail
	client, _ := intersect.NewSet(slices.Values(mine))                                                      // far below the limit
	server, _ := intersect.NewSet(slices.Values(theirs))
	results := make([]trial, max(trials, 2))
	failures := parallel.Each(len(results), func(failure *error, i int) {
		t := &results[i]
		near, far := net.Pipe()
		defer near.Close()
		go func() {
			defer far.Close()
			_, _ = intersect.Serve(far, server, intersect.Options{Seed: l.seed}) // the client hears of any failure
		}()
		result, err := intersect.Intersect(near, client, intersect.Options{
			Method: intersect.Paper, Paper: options, Seed: uint64(i),
			OnMessage: func(m intersect.Message) {
				if !m.Sent {
					t.history = append(t.history, stoprule.Round{X: float64(m.Mine), Y: float64(m.Theirs), N: s.cells()})
				}
			},
		})
		if err == nil && (result.Common < s.Common || result.Exact && result.Common > s.Common) {
			err = fmt.Errorf("a session on %+v ended with %d in common", s, result.Common)
		}
		if err != nil {
			*failure = err
			return
		}
		t.bits, t.common, t.doubt = 8*float64(result.BytesSent+result.BytesReceived), result.Common, result.Doubt
	})
	if l.err == nil {
		l.err = errors.Join(failures...)
	}
	if l.advance != nil {
		l.advance()
	}
	return results
}
