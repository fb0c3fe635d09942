package intersectbench

import (
	"testing"
	"time"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

func TestTheCommandRepeatsTheRun(t *testing.T) {
	pair := []runfile.WorkloadSpec{{Sets: []string{"a", "b"}}}
	mine := []string{"mine"}
	for _, c := range []struct {
		request runfile.Request
		options Options
		want    string
	}{
		{runfile.Request{Suite: "standard", Workloads: []runfile.WorkloadSpec{{Name: "high"}}}, Options{}, "run --workload high --trials 11"},
		{runfile.Request{Links: []string{"20ms,1Mbit"}}, Options{OnServer: true}, "run --suite quick --link 20ms,1Mbit"},
		{runfile.Request{Workloads: pair}, Options{}, "run --files a,b"},
		{runfile.Request{Workloads: pair}, Options{OnServer: true}, "submit SERVER --sets a,b"},
		{runfile.Request{Methods: mine}, Options{ExternalTimeout: time.Minute}, "run --suite quick --method mine --external 'mine=./mine -v' --timeout 1m0s"},
		{runfile.Request{Methods: mine}, Options{OnServer: true}, "submit SERVER --suite quick --method mine"},
	} {
		plan, err := NewPlan(c.request, []methods.Method{methods.All[0], methods.External("mine", "./mine -v")})
		if err != nil {
			t.Fatal(err)
		}
		if got := plan.command(&c.options); got != "setmeet bench "+c.want+" --seed 1 -o run.json" {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
