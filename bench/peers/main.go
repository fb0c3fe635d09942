// Command peers measures other projects' ways to intersect with setmeet's harness,
// and writes a run file. `peers lock` does the same for their locks. It is a module
// of its own, so setmeet depends on none of them.
package main

import (
	"context"
	"flag"
	"log"
	"os"

	"github.com/setmeet/setmeet/bench/internal/intersectbench"
	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

var peers = []methods.Method{negentropyMethod, bloomMethod}

// appendTo returns the setter of a flag that may be repeated.
func appendTo(list *[]string) func(string) error {
	return func(name string) error {
		*list = append(*list, name)
		return nil
	}
}

func main() {
	log.SetFlags(0)
	var err error
	if len(os.Args) > 1 && os.Args[1] == "lock" {
		err = measureLocks(os.Args[2:])
	} else {
		err = measureIntersections()
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measureIntersections() error {
	var r runfile.Request
	flag.StringVar(&r.Suite, "suite", "", "quick or standard")
	flag.Func("workload", "NAME or N,M,COMMON; may be repeated", func(text string) error {
		w, err := runfile.ParseWorkloadSpec(text)
		r.Workloads = append(r.Workloads, w)
		return err
	})
	flag.Func("method", "negentropy or bloom; may be repeated", appendTo(&r.Methods))
	flag.Func("link", "loopback, lan, wan or mobile; may be repeated", appendTo(&r.Links))
	flag.IntVar(&r.Trials, "trials", 0, "for each cell")
	r.Seed = flag.Uint64("seed", 1, "the same seed gives the same sets as in setmeet's runs")
	output := flag.String("o", "peers.json", "the run file")
	flag.Parse()

	plan, err := intersectbench.NewPlan(r, peers)
	if err != nil {
		return err
	}
	run, err := plan.Run(context.Background(), intersectbench.Options{Command: "go run -C bench/peers ."})
	if err != nil {
		return err
	}
	return os.WriteFile(*output, run.JSON(), 0o666)
}
