package runqueue

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/internal/bench/contend"
	"github.com/setmeet/setmeet/internal/bench/harness"
	"github.com/setmeet/setmeet/internal/bench/method"
	"github.com/setmeet/setmeet/internal/bench/runfile"
)

// A worker gets a request, and then the keys of each set that it asks for. It says
// one of these things at a time, all in JSON.
type saying struct {
	Need     string       `json:",omitempty"`
	Progress float64      `json:",omitempty"`
	Doing    string       `json:",omitempty"`
	Run      *runfile.Run `json:",omitempty"`
}

// Work is a run's own process, which keeps its crashes, CPU time and memory apart
// from the server's. It ends when in does, so it cannot outlive the server.
func Work(ctx context.Context, in io.Reader, out io.Writer) error {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // Linux then kills this first
	decoder, encoder := json.NewDecoder(in), json.NewEncoder(out)
	var request runfile.Request
	if err := decoder.Decode(&request); err != nil {
		return err
	}
	ctx, orphaned := context.WithCancel(ctx)
	sets := make(chan [][]byte)
	go func() {
		defer close(sets)
		defer orphaned()
		for keys := [][]byte(nil); decoder.Decode(&keys) == nil; keys = nil {
			sets <- keys
		}
	}()
	run, err := measure(ctx, request, harness.Options{
		Progress: func(fraction float64, doing string) { _ = encoder.Encode(saying{Progress: fraction, Doing: doing}) },
		Keys: func(name string) ([][]byte, error) {
			err := encoder.Encode(saying{Need: name})
			return <-sets, cmp.Or(err, ctx.Err())
		},
	})
	if err != nil {
		return err
	}
	return encoder.Encode(saying{Run: run})
}

func measure(ctx context.Context, request runfile.Request, options harness.Options) (*runfile.Run, error) {
	if request.Kind == runfile.Lock {
		plan, err := contend.NewPlan(request, contend.Methods)
		if err != nil {
			return nil, err
		}
		return plan.Run(ctx, contend.Options{Progress: options.Progress})
	}
	plan, err := harness.NewPlan(request, method.All)
	if err != nil {
		return nil, err
	}
	return plan.Run(ctx, options)
}

// A Runner starts workers.
type Runner struct {
	Program string                             // setmeet itself
	Keys    func(set string) ([][]byte, error) // its errors are shown to clients
	Logger  *slog.Logger
}

// execute runs a worker to its end.
func (r Runner) execute(ctx context.Context, request runfile.Request, progress func(float64, string)) (*runfile.Run, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, TimeMax, fmt.Errorf("it has not ended after %v, which is the limit", TimeMax))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd := exec.CommandContext(ctx, r.Program, "bench", "worker")
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SETMEET_") })
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		r.Logger.Error("cannot start a run", "error", err)
		return nil, errors.New("the server cannot start the program for it; its log says why")
	}
	decoder, encoder := json.NewDecoder(out), json.NewEncoder(in)
	_ = encoder.Encode(request) // Wait reports a worker that has gone
	var run *runfile.Run
	for said := (saying{}); decoder.Decode(&said) == nil; said = (saying{}) {
		switch {
		case said.Run != nil:
			run = said.Run
		case said.Need == "":
			progress(said.Progress, said.Doing)
		default:
			if keys, err := r.Keys(said.Need); err != nil {
				stop(err)
			} else {
				_ = encoder.Encode(keys)
			}
		}
	}
	if err := cmd.Wait(); err != nil || run == nil {
		first, _, _ := strings.Cut(strings.TrimPrefix(complaints.String(), "setmeet: "), "\n")
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("%s", cmp.Or(first, fmt.Sprint("its process ended with ", cmd.ProcessState))))
	}
	return run, nil
}
