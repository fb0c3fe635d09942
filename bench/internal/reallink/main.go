// Command reallink puts the kernel's own TCP on a slow link. With no operands it holds the
// benchmarks' shaper against that, and with two it times two setmeet programs over it.
// scripts/reallink runs it in a network namespace of its own.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/montanaflynn/stats"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

const usage = `usage: scripts/reallink [flags]            compare the shaper with the kernel's TCP
       scripts/reallink [flags] OLD NEW    time the whole command of two setmeet programs over it
`

func main() {
	log.SetFlags(0)
	log.SetPrefix("reallink: ")
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	request := parseFlags()
	links, err := runfile.ParseLinks(request.Links)
	if err != nil {
		return err
	}
	if slices.Contains(links, runfile.Loopback) {
		return errors.New("loopback is not a slow link")
	}
	hosts, err := openLinks(links)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if flag.NArg() == 0 {
		return compareShaper(ctx, request, hosts)
	}
	return comparePrograms(ctx, request, links, hosts, [2]string(flag.Args()))
}

func parseFlags() runfile.Request {
	var r runfile.Request
	flag.Func("workload", "a `NAME` or N,M,COMMON; may be repeated (default: disjoint and high, and for two programs also half and drift)", func(text string) error {
		w, err := runfile.ParseWorkloadSpec(text)
		r.Workloads = append(r.Workloads, w)
		return err
	})
	flag.Func("link", "a `NAME` or ROUNDTRIP,RATE; may be repeated (default: wan and mobile)", func(text string) error {
		r.Links = append(r.Links, text)
		return nil
	})
	flag.Func("method", "a `NAME` to compare the shaper on; may be repeated (default: auto, auto-bytes, naive and hashes)", func(text string) error {
		r.Methods = append(r.Methods, text)
		return nil
	})
	flag.IntVar(&r.Trials, "trials", 3, "take the median of `N` trials")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	twoPrograms := flag.NArg() == 2 && r.Methods == nil
	if r.Trials < 1 || flag.NArg() > 0 && !twoPrograms {
		flag.Usage()
		os.Exit(2)
	}
	if r.Links == nil {
		r.Links = []string{"wan", "mobile"}
	}
	if r.Methods == nil {
		r.Methods = []string{"auto", "auto-bytes", "naive", "hashes"}
	}
	if r.Workloads == nil {
		r.Workloads = []runfile.WorkloadSpec{{Name: "disjoint"}, {Name: "high"}}
		if twoPrograms {
			r.Workloads = append(r.Workloads, runfile.WorkloadSpec{Name: "half"}, runfile.WorkloadSpec{Name: "drift"})
		}
	}
	return r
}

func median(values []float64) float64 {
	middle, _ := stats.Median(values) // There is at least one trial.
	return middle
}
