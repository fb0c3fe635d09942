package lockbench

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

func TestMessagesForAnEntry(t *testing.T) {
	plan, err := NewPlan(runfile.Request{Workloads: []runfile.WorkloadSpec{{Name: "1-light"}, {Name: "4-light"}, {Name: "4-saturated"}}, Trials: 1}, Methods)
	if err != nil {
		t.Fatal(err)
	}
	run, err := plan.Run(t.Context(), Options{TrialTime: 50 * time.Millisecond})
	if err != nil || len(run.Locks) != 3*len(Methods) {
		t.Fatalf("got %+v, %v", run, err)
	}
	for _, c := range run.Locks {
		// Naimi–Trehel takes at most n. The slack is for joins, and what is on its way at a trial's ends.
		s, n, slack := c.Samples[0], float64(c.Peers), 8*float64(c.Peers)
		each := map[string][2]float64{"direct": {0, 2 * n}, "relay": {0, 2 * n}, "ask-everyone": {2 * (n - 1), 2 * (n - 1)}, "central": {3, 3}}[c.Method]
		if c.Peers == 1 && each[0] == 0 {
			each[1] = 0
		}
		least := math.Max(each[0]*float64(s.Entries), float64(s.HandOvers))
		if got := float64(s.Messages); got < least-slack || got > each[1]*float64(s.Entries)+slack || s.Bytes < s.Messages {
			t.Errorf("%s with %v: %+v", c.Method, c.LockWorkload, s)
		}
	}
}

// open is no lock at all.
type open struct{ tcpPeer }

func (*open) Lock(ctx context.Context) error { return ctx.Err() }

func (*open) Unlock() error { return nil }

func TestAnOverlapEndsTheRun(t *testing.T) {
	b := &trial{group: []Peer{new(open)}, idle: []int{0}, random: rand.New(rand.NewPCG(1, 1))}
	b.inside.Store(1)
	if _, err := b.work(t.Context()); err == nil || !strings.Contains(err.Error(), "inside at once") {
		t.Errorf("got %v", err)
	}
}
