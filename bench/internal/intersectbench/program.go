package intersectbench

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/setmeet/setmeet/bench/internal/external"
	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// runProgram runs a trial of an external method. CPU time and memory are left
// unmeasured, since a process's own figures would include its start-up.
func (l *localServer) runProgram(ctx context.Context, t trial, timeout time.Duration) (runfile.Sample, []bool, error) {
	dir, err := os.MkdirTemp("", "setmeet-")
	if err != nil {
		return runfile.Sample{}, nil, err
	}
	defer os.RemoveAll(dir)
	to := l.endpoint(t.link)
	wanted := external.Trial{Command: t.method.Command, Dir: dir, Seed: t.seed, RoundTrip: to.roundTrip, BitsPerSecond: to.bitsPerSecond, Timeout: timeout}
	wanted.Mine, err = external.WriteKeys(filepath.Join(dir, "client"), t.sets.mine)
	if err != nil {
		return runfile.Sample{}, nil, err
	}
	wanted.Theirs, err = external.WriteKeys(filepath.Join(dir, "server"), t.sets.theirs)
	if err != nil {
		return runfile.Sample{}, nil, err
	}
	pair, err := external.Start(ctx, wanted)
	if err != nil {
		return runfile.Sample{}, nil, err
	}
	t.method.Client = func(s *methods.Session) error { return pair.Client(s, s.Start, s.Finish) }
	done := l.expectServer(pair.Serve, t)
	sample, shared, err := runClient(pair.Context(), to, t, func() error { return (<-done).err })
	if err == nil {
		// The check is made here too, so that its error gets the program's last words.
		err = t.sets.check(shared)
	}
	sample.BytesSent, sample.BytesReceived, sample.Messages = pair.Traffic()
	sample.CPUMs = 0
	sample.MemoryBytes = 0
	return sample, shared, pair.Stop(err)
}
