package intersectbench

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

func run(t *testing.T, r runfile.Request, available []methods.Method) (*runfile.Run, error) {
	t.Helper()
	plan, err := NewPlan(r, available)
	if err != nil {
		t.Fatal(err)
	}
	return plan.Run(t.Context(), Options{})
}

func TestEveryMethodIsExactAndRepeats(t *testing.T) {
	r := runfile.Request{Links: []string{"loopback", "lan"}, Trials: 2, Workloads: []runfile.WorkloadSpec{
		{Mine: 3000, Theirs: 2000, Common: 1500}, {Mine: 10, Theirs: 9000, Common: 3, KeyBytes: 8},
		{Mine: 40, Theirs: 40, Common: 40, KeyBytes: 4096}, {Theirs: 5}, {Mine: 5},
	}}
	var traffic [2][][3]int64
	for i := range traffic {
		got, err := run(t, r, methods.All)
		if err != nil || len(got.Cells) != 5*2*len(methods.All) {
			t.Fatalf("got %+v, %v", got, err)
		}
		for _, c := range got.Cells {
			w, _ := got.Workload(c.Workload)
			for _, s := range c.Samples {
				traffic[i] = append(traffic[i], [3]int64{s.BytesSent, s.BytesReceived, int64(s.Messages)})
				keys := int64(float64(w.Mine) * (w.KeyBytes + 1))
				if s.WireSent <= s.BytesSent || s.WireReceived <= s.BytesReceived || s.Messages < 2 || len(c.Samples) != 2 ||
					c.Method == "naive" && (s.BytesSent < keys || s.BytesSent > keys+100) {
					t.Errorf("%+v has %+v", c.CellID, s)
				}
			}
		}
	}
	if !reflect.DeepEqual(traffic[0], traffic[1]) {
		t.Error("one seed gave two counts of bytes")
	}
}

func TestAWrongResultFailsTheRun(t *testing.T) {
	liar := methods.All[0]
	liar.Client = func(s *methods.Session) error {
		finish := s.Finish
		s.Finish = func(shared []bool) { shared[0], shared[9] = shared[9], shared[0]; finish(shared) }
		return methods.All[0].Client(s)
	}
	_, err := run(t, runfile.Request{Links: []string{"loopback"}, Workloads: []runfile.WorkloadSpec{{Mine: 10, Theirs: 10, Common: 5}}}, []methods.Method{liar})
	if err == nil || !strings.Contains(err.Error(), "auto on loopback: the result is wrong") {
		t.Errorf("got %v", err)
	}
}

func TestTheHeadlineKeepsEveryTrial(t *testing.T) {
	plan, err := NewPlan(runfile.Request{Suite: "standard", Methods: []string{"auto", "auto-bytes"}, Links: []string{"lan", "loopback"}}, methods.All)
	if err != nil {
		t.Fatal(err)
	}
	plan.workloads, plan.cellSecondsMax = plan.workloads[:1], 1e-9
	plan.workloads[0].Mine, plan.workloads[0].Theirs = 100, 100
	got, err := plan.Run(t.Context(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range got.Cells {
		if want := map[bool]int{true: 11, false: 1}[c.Method == "auto-bytes" && c.Link == "loopback"]; len(c.Samples) != want {
			t.Errorf("%v has %d trials, want %d", c.CellID, len(c.Samples), want)
		}
	}
}

func TestAnInterruptionIsToldOnce(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errors.New("interrupted"))
	plan, _ := NewPlan(runfile.Request{Links: []string{"loopback"}, Workloads: []runfile.WorkloadSpec{{Mine: 1}}}, methods.All)
	if _, err := plan.Run(ctx, Options{}); err == nil || !strings.HasSuffix(err.Error(), "auto on loopback: interrupted") {
		t.Errorf("got %v", err)
	}
}

func TestARunDescribesAMethodThatReportsDoNotKnow(t *testing.T) {
	newcomer := methods.All[0]
	newcomer.Info = methods.Info{Name: "newcomer", Role: methods.Outside, About: "newcomer is new."}
	request := runfile.Request{Links: []string{"loopback"}, Trials: 1, Workloads: []runfile.WorkloadSpec{{Mine: 10}}}
	got, err := run(t, request, append([]methods.Method{newcomer}, methods.All...))
	if err != nil || !reflect.DeepEqual(got.Notes, []string{newcomer.About}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
