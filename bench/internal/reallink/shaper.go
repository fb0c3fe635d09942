package main

import (
	"context"
	"fmt"
	"math"

	"github.com/setmeet/setmeet/bench/internal/intersectbench"
	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// tolerance is how far the shaper's times may be from the kernel's.
const tolerance = 0.15

// compareShaper measures the same sessions through the shaper and over the kernel's TCP,
// and prints both. It fails if any of the shaper's times is beyond the tolerance.
func compareShaper(ctx context.Context, request runfile.Request, hosts map[string]string) error {
	fmt.Println("| Workload | Method | Link | Kernel | Shaper | Off by | From the dial, kernel | Shaper | Off by |")
	fmt.Println("|---|---|---|--:|--:|--:|--:|--:|--:|")
	worst := 0.0
	// The two take turns at each workload, so that they meet the machine in much the same state.
	for _, w := range request.Workloads {
		one := request
		one.Workloads = []runfile.WorkloadSpec{w}
		plan, err := intersectbench.NewPlan(one, methods.All)
		if err != nil {
			return err
		}
		kernel, err := plan.Run(ctx, intersectbench.Options{Hosts: hosts})
		if err != nil {
			return err
		}
		shaped, err := plan.Run(ctx, intersectbench.Options{})
		if err != nil {
			return err
		}
		for i, c := range kernel.Cells {
			fmt.Printf("| %s | %s | %s |", c.Workload, c.Method, c.Link)
			theirs := medianTimes(c)
			for j, ours := range medianTimes(shaped.Cells[i]) {
				off := ours/theirs[j] - 1
				worst = max(worst, math.Abs(off))
				fmt.Printf(" %.0f ms | %.0f ms | %+.0f%% |", theirs[j], ours, 100*off)
			}
			fmt.Println()
		}
	}
	if worst > tolerance {
		return fmt.Errorf("the shaper is off by up to %.0f%%, and may be by %.0f%%", 100*worst, 100*tolerance)
	}
	return nil
}

// medianTimes returns a cell's latency, and its time from the dial.
func medianTimes(c runfile.Cell) [2]float64 {
	var fromHello, fromDial []float64
	for _, s := range c.Samples {
		fromHello = append(fromHello, s.LatencyMs)
		fromDial = append(fromDial, s.DialLatencyMs)
	}
	return [2]float64{median(fromHello), median(fromDial)}
}
