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

// cells is the paper's N, the size of a table.
func (s Sizes) cells() float64 { return float64(s.Mine + s.Theirs) }

func (s Sizes) state() State {
	return State{R: float64(s.Mine-s.Common) / s.cells(), G: float64(s.Theirs-s.Common) / s.cells(), B: float64(s.Common) / s.cells()}
}

// A trial is one session, as the client saw it.
type trial struct {
	// history has the candidates after each round. Its N is right only for tables of n + m cells.
	history stoprule.History
	bits    float64 // It counts both directions.
	common  int     // It is the size of the result, which a rule without proof can get wrong.
	doubt   float64 // It is the session's own estimate of the chance of that.
}

// settled is section 4's τ: the rounds until no stranger is left.
func (t trial) settled(s Sizes) float64 {
	at := slices.IndexFunc(t.history, func(r stoprule.Round) bool { return r.X+r.Y == 2*float64(s.Common) })
	if at < 0 {
		at = len(t.history)
	}
	return float64(at)
}

// toTheEnd almost never stops while a stranger, a candidate that the other side lacks, is left.
var toTheEnd = intersect.PaperOptions{Stop: intersect.Stable, Q: 20}

// A lab runs sessions. The same seed gives the same results.
type lab struct {
	seed    uint64
	trials  int
	advance func() // It is called after each batch of sessions, unless it is nil.
	err     error
}

// run keeps one pair of random sets and draws new hash functions for each trial.
// After a failure it goes on, and the first error stays in the lab.
func (l *lab) run(s Sizes, options intersect.PaperOptions, trials int) []trial {
	l.seed = ids.Mix(l.seed + 1)
	// Neither generating keys nor building sets this small can fail.
	mine, theirs, _ := workload.Workload{Mine: s.Mine, Theirs: s.Theirs, Common: s.Common}.Elements(l.seed)
	client, _ := intersect.NewSet(slices.Values(mine))
	server, _ := intersect.NewSet(slices.Values(theirs))
	results := make([]trial, max(trials, 2))
	failures := parallel.Each(len(results), func(failure *error, i int) {
		t, err := l.runSession(s, client, server, intersect.Options{Method: intersect.Paper, Paper: options, Seed: uint64(i)})
		results[i] = t
		if err != nil {
			*failure = err
		}
	})
	if l.err == nil {
		l.err = errors.Join(failures...)
	}
	if l.advance != nil {
		l.advance()
	}
	return results
}

// runSession runs one trial through a pipe, and checks its result against the sizes.
func (l *lab) runSession(s Sizes, client, server *intersect.Set, options intersect.Options) (trial, error) {
	near, far := net.Pipe()
	defer near.Close()
	serverOptions := intersect.Options{Seed: l.seed}
	go func() {
		defer far.Close()
		_, _ = intersect.Serve(far, server, serverOptions) // The client hears of any failure.
	}()
	var t trial
	options.OnMessage = func(m intersect.Message) {
		if !m.Sent {
			t.history = append(t.history, stoprule.Round{X: float64(m.Mine), Y: float64(m.Theirs), N: s.cells()})
		}
	}
	result, err := intersect.Intersect(near, client, options)
	if err != nil {
		return t, err
	}
	if result.Common < s.Common || result.Exact && result.Common > s.Common {
		return t, fmt.Errorf("a session on %+v ended with %d in common", s, result.Common)
	}
	t.bits = 8 * float64(result.BytesSent+result.BytesReceived)
	t.common = result.Common
	t.doubt = result.Doubt
	return t, nil
}
