package runqueue

import (
	"bytes"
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
	"time"

	"github.com/setmeet/setmeet/bench"
)

// stopPatience is how long a worker has to remove the keys that it wrote for external programs, before it is killed.
const stopPatience = 2 * time.Second

// A Runner starts the workers that carry out runs.
type Runner struct {
	// Program is the path of setmeet itself, whose command `bench worker` calls Work.
	Program string
	// External has the commands of the programs that a run may name as methods.
	External map[string]string
	// Keys returns the keys of a stored set, and whether it is public. Clients are shown its errors.
	Keys   func(set string) (keys [][]byte, public bool, err error)
	Logger *slog.Logger
}

// A keySource returns the keys of a set that a worker asks for.
type keySource func(set string) ([][]byte, error)

// execute runs a worker to its end. If ctx ends first, the worker is stopped.
func (r Runner) execute(ctx context.Context, request bench.Request, readKeys keySource, progress bench.Progress) (*bench.Run, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, TimeMax, fmt.Errorf("it has not ended after %v, which is the limit", TimeMax))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd := exec.CommandContext(ctx, r.Program, "bench", "worker")
	// The server's settings include its tokens, and a worker needs none of them.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SETMEET_") })
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	in, out, err := startWithPipes(cmd)
	if err != nil {
		r.Logger.Error("cannot start a run", "error", err)
		return nil, errors.New("the server cannot start the program for it; its log says why")
	}
	run, err := converse(in, out, order{request, r.External}, readKeys, progress)
	if err != nil {
		stop(err)
	}
	if cmd.Wait() == nil && run != nil {
		return run, nil
	}
	if cause := context.Cause(ctx); cause != nil {
		return nil, cause
	}
	message, _, _ := strings.Cut(strings.TrimPrefix(stderr.String(), "setmeet: "), "\n")
	if message == "" {
		return nil, fmt.Errorf("its process ended with %v", cmd.ProcessState)
	}
	return nil, errors.New(message)
}

// startWithPipes starts a worker that is stopped by the end of its input.
func startWithPipes(cmd *exec.Cmd) (in io.WriteCloser, out io.Reader, err error) {
	in, err = cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	out, err = cmd.StdoutPipe()
	if err != nil {
		return nil, nil, err
	}
	cmd.Cancel = in.Close
	cmd.WaitDelay = stopPatience
	return in, out, cmd.Start()
}

// converse sends a worker its order, and answers it until its output ends. It fails
// only if a set cannot be read. A worker that has gone shows in its exit status.
func converse(in io.Writer, out io.Reader, job order, readKeys keySource, progress bench.Progress) (*bench.Run, error) {
	encoder := json.NewEncoder(in)
	decoder := json.NewDecoder(out)
	_ = encoder.Encode(job)
	var run *bench.Run
	var message workerMessage
	for decoder.Decode(&message) == nil {
		switch {
		case message.Run != nil:
			run = message.Run
		case message.Need != "":
			keys, err := readKeys(message.Need)
			if err != nil {
				return nil, err
			}
			_ = encoder.Encode(keys)
		default:
			progress(message.Progress, message.Doing)
		}
		message = workerMessage{}
	}
	return run, nil
}
