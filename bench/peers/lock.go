package main

import (
	"context"
	"flag"
	"net"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/setmeet/setmeet/bench/internal/lockbench"
	"github.com/setmeet/setmeet/bench/internal/report"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// measureLocks runs setmeet's lock, its baselines, Redis and etcd by turns, each
// against a server in a process of its own.
func measureLocks(args []string) error {
	r := runfile.Request{Kind: runfile.Lock}
	flags := flag.NewFlagSet("lock", flag.ExitOnError)
	flags.StringVar(&r.Suite, "suite", "", "quick or standard")
	flags.Func("workload", "PEERS-LOAD, such as 8-saturated; may be repeated", func(name string) error {
		r.Workloads = append(r.Workloads, runfile.WorkloadSpec{Name: name})
		return nil
	})
	flags.Func("method", "one of setmeet bench lock's, redis-DELAY or etcd; may be repeated", appendTo(&r.Methods))
	flags.IntVar(&r.Trials, "trials", 0, "for each cell")
	r.Seed = flags.Uint64("seed", 1, "for the choice of who asks next")
	output := flags.String("o", "", "also write the run file here")
	_ = flags.Parse(args) // It exits on an error.

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	run, err := runLocks(ctx, r, time.Second)
	if err == nil && *output != "" {
		err = os.WriteFile(*output, run.JSON(), 0o666)
	}
	if err != nil {
		return err
	}
	return report.Document(run).Text(os.Stdout)
}

func runLocks(ctx context.Context, r runfile.Request, trialTime time.Duration) (*runfile.Run, error) {
	all, err := newServers(ctx)
	if err != nil {
		return nil, err
	}
	defer all.stop()
	available := slices.Concat(lockbench.Methods, redisMethods(all), []lockbench.Method{etcdMethod(all)})
	plan, err := lockbench.NewPlan(r, available)
	if err != nil {
		return nil, err
	}
	server, err := all.setmeet()
	if err != nil {
		return nil, err
	}
	run, err := plan.Run(ctx, lockbench.Options{Against: server, TrialTime: trialTime, Command: "go run -C bench/peers . lock"})
	if err == nil {
		run.Notes = append(run.Notes, all.versions...)
	}
	return run, err
}

// A meter counts what crosses a client's connections. It takes each read and
// write for a message.
type meter struct{ messages, bytes atomic.Int64 }

func (m *meter) Traffic() (messages, bytes int64) { return m.messages.Load(), m.bytes.Load() }

func (m *meter) dial(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return metered{conn, m}, nil
}

func (m *meter) count(n int, err error) (int, error) {
	if n > 0 {
		m.messages.Add(1)
		m.bytes.Add(int64(n))
	}
	return n, err
}

// A metered connection reports to its meter.
type metered struct {
	net.Conn
	meter *meter
}

func (c metered) Read(p []byte) (int, error) { return c.meter.count(c.Conn.Read(p)) }

func (c metered) Write(p []byte) (int, error) { return c.meter.count(c.Conn.Write(p)) }
