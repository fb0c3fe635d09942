package runqueue

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"

	"github.com/setmeet/setmeet/bench"
)

// An order is the first line of a worker's input. The commands come from the server's own
// settings, and never from a client or from the stored run.
type order struct {
	bench.Request
	External map[string]string `json:"external,omitempty"`
}

// A workerMessage is one line of a worker's output. The worker reads an order, and
// then the keys of each set that it asks for. All of it is JSON.
type workerMessage struct {
	// Need asks for the keys of the set of that name.
	Need string `json:",omitempty"`
	// Run is the result, and is in the last message.
	Run *bench.Run `json:",omitempty"`
	// A message with neither of those reports progress.
	Progress float64 `json:",omitempty"`
	Doing    string  `json:",omitempty"`
}

// Work is the body of a worker: a run's own process, which keeps its crashes, CPU time
// and memory apart from the server's. It ends when in does, so it cannot outlive the server.
func Work(ctx context.Context, in io.Reader, out io.Writer) error {
	// If memory runs out, Linux then kills this process and not the server.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	decoder := json.NewDecoder(in)
	encoder := json.NewEncoder(out)
	var job order
	if err := decoder.Decode(&job); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	sets := make(chan [][]byte)
	go func() {
		defer close(sets)
		defer cancel()
		for {
			var keys [][]byte
			if decoder.Decode(&keys) != nil {
				return
			}
			sets <- keys
		}
	}()
	askForKeys := func(name string) ([][]byte, error) {
		err := encoder.Encode(workerMessage{Need: name})
		keys := <-sets
		return keys, cmp.Or(err, ctx.Err())
	}
	plan, err := bench.NewPlan(job.Request, bench.Options{OnServer: true, Keys: askForKeys, External: job.External})
	if err != nil {
		return err
	}
	run, err := plan.Measure(ctx, func(fraction float64, doing string) {
		_ = encoder.Encode(workerMessage{Progress: fraction, Doing: doing}) // If the server has gone, in ends too.
	})
	if err != nil {
		return err
	}
	return encoder.Encode(workerMessage{Run: run})
}
