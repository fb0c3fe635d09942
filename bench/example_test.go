package bench_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/setmeet/setmeet/bench"
)

// This measures two methods on a pair of small sets, reports on the run, and checks
// that a second run is no worse.
func Example() {
	request := bench.Request{
		Workloads: []bench.Workload{{Mine: 2000, Theirs: 2000, Common: 1500}},
		Methods:   []string{"auto-bytes", "naive"},
		Links:     []string{"loopback"},
		Trials:    3,
	}
	plan, err := bench.NewPlan(request, bench.Options{})
	if err != nil {
		log.Fatal(err)
	}
	before, err := plan.Measure(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}

	// The report can also be written whole, as in report.Write(os.Stdout, bench.Markdown).
	report := bench.NewReport(before)
	conclusion, _, _ := strings.Cut(report.Findings()[0], ",")
	fmt.Println(conclusion)

	after, err := plan.Measure(context.Background(), nil)
	if err != nil {
		log.Fatal(err)
	}
	comparison, err := bench.Compare(before, after, bench.Thresholds{"bytes": 0})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(comparison.Regressions, "regressions")

	// Output:
	// Bytes: auto-bytes sends less than the best baseline on 1 of 1 workload
	// 0 regressions
}
