package lockbench

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	descriptive "github.com/montanaflynn/stats"
	"golang.org/x/sync/errgroup"

	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

// noPeer stands where a peer's index would, before there is one.
const noPeer = -1

// A trial is the state that the workers of one trial share.
type trial struct {
	group []Peer
	end   time.Time

	mu     sync.Mutex
	random *rand.Rand
	idle   []int // It lists the peers that have no request open.

	inside      atomic.Int32 // It counts the peers that hold the lock.
	lastEntered atomic.Int64
	handOvers   atomic.Int64
}

// runTrial keeps so many requests open for the given time, each from a peer chosen
// at random among the idle ones.
func runTrial(ctx context.Context, group []Peer, requests int, length time.Duration, random *rand.Rand) (runfile.LockSample, error) {
	t := &trial{group: group, random: random, idle: random.Perm(len(group))}
	start := time.Now()
	t.end = start.Add(length)
	t.lastEntered.Store(noPeer)
	messagesBefore, bytesBefore := traffic(group)
	ctx, cancel := context.WithTimeoutCause(ctx, length+time.Minute, errors.New("a peer was not served within a minute"))
	defer cancel()
	workers, ctx := errgroup.WithContext(ctx)
	waitsByWorker := make([][]float64, requests)
	for i := range waitsByWorker {
		workers.Go(func() (err error) {
			waitsByWorker[i], err = t.work(ctx)
			return err
		})
	}
	if err := workers.Wait(); err != nil {
		return runfile.LockSample{}, err
	}
	seconds := time.Since(start).Seconds()
	messages, bytes := traffic(group)
	waits := slices.Concat(waitsByWorker...)
	meanWait, err := descriptive.Mean(waits)
	return runfile.LockSample{
		Seconds:    seconds,
		Entries:    int64(len(waits)),
		HandOvers:  t.handOvers.Load(),
		Messages:   messages - messagesBefore,
		Bytes:      bytes - bytesBefore,
		MeanWaitMs: meanWait,
		P99WaitMs:  stats.Percentile(waits, 99),
	}, err
}

func traffic(group []Peer) (messages, bytes int64) {
	for _, peer := range group {
		peerMessages, peerBytes := peer.Traffic()
		messages += peerMessages
		bytes += peerBytes
	}
	return messages, bytes
}

// work keeps one request open until the trial ends, and returns each wait in milliseconds.
func (t *trial) work(ctx context.Context) (waits []float64, err error) {
	peer := noPeer
	for {
		peer = t.swap(peer)
		asked := time.Now()
		if err := t.group[peer].Lock(ctx); err != nil {
			return nil, err
		}
		aloneOnEntry := t.inside.Add(1) == 1
		wait := time.Since(asked)
		previous := t.lastEntered.Swap(int64(peer))
		if previous != noPeer && previous != int64(peer) {
			t.handOvers.Add(1)
		}
		aloneOnExit := t.inside.Add(-1) == 0
		if !aloneOnEntry || !aloneOnExit {
			return nil, errors.New("two peers were inside at once")
		}
		if err := t.group[peer].Unlock(); err != nil {
			return nil, err
		}
		waits = append(waits, 1e3*wait.Seconds())
		if asked.After(t.end) {
			return waits, nil
		}
	}
}

// swap gives back a peer, unless it is noPeer, and takes any idle one, which may be the same.
func (t *trial) swap(peer int) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if peer != noPeer {
		t.idle = append(t.idle, peer)
	}
	at := t.random.IntN(len(t.idle))
	chosen := t.idle[at]
	last := len(t.idle) - 1
	t.idle[at] = t.idle[last]
	t.idle = t.idle[:last]
	return chosen
}
