package runqueue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"github.com/setmeet/setmeet/internal/server/cluster"
)

// progressEvery spares the cluster a write at each step of a run.
const progressEvery = 500 * time.Millisecond

// Serve is Queue.Serve.
func (q *SharedQueue) Serve(ctx context.Context) {
	for ctx.Err() == nil {
		var s Status
		taken := false
		q.Cluster.Take(ctx, func(job []byte) (err error) {
			if json.Unmarshal(job, &s) == nil { // or no replica could do more with it
				taken, err = q.claim(ctx, s)
			}
			return err
		})
		if taken {
			q.carryOut(ctx, s)
		}
	}
}

// claim goes on until it knows the outcome: the others leave a run to a term that
// has it, even if that term has not heard so.
func (q *SharedQueue) claim(ctx context.Context, s Status) (taken bool, err error) {
	s.Status = "running"
	for term := q.Cluster.Term(); ; time.Sleep(100 * time.Millisecond) {
		err = q.Cluster.Update(ctx, runKey(s.ID), func(e *cluster.Entry) error {
			r := q.read(s.ID, *e)
			switch taken = e.Revision == 0 || r.Status.Status == "queued" || r.Active() && r.Term == term.ID; {
			case !taken:
				return cluster.Unchanged
			case !term.Held():
				return cluster.ErrUnavailable
			}
			e.Set(sharedRun{s, term.ID})
			return nil
		})
		if !errors.Is(err, cluster.ErrUnavailable) || cmp.Or(ctx.Err(), term.Context.Err()) != nil {
			return taken && err == nil, err
		}
	}
}

func (q *SharedQueue) carryOut(serving context.Context, s Status) {
	ctx, cancel := context.WithCancelCause(serving)
	var latest atomic.Pointer[Status]
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		q.watch(ctx, s.ID, &latest)
		cancel(errCancelled)
	}()
	run, failure := q.execute(ctx, s.Request, func(fraction float64, doing string) { latest.Store(&Status{Progress: fraction, Doing: doing}) })
	cancel(nil)
	<-watched
	var result []byte
	if serving.Err() != nil {
		return // the end of the term says so
	} else if failure == nil {
		result = run.JSON()
	}
	// A result is worth waiting out an election for.
	for try := 1; ; try++ {
		err := q.finish(serving, s.ID, result, failure)
		if err == nil || errors.Is(err, ErrNotFound) || serving.Err() != nil {
			return
		}
		if q.Logger.Warn("cannot store the end of a run", "id", s.ID, "error", err); try == 10 {
			result, failure = nil, cmp.Or(failure, err)
		}
		time.Sleep(time.Second)
	}
}

// watch stores the run's progress, and returns when it is no longer to go on.
func (q *SharedQueue) watch(ctx context.Context, id string, latest *atomic.Pointer[Status]) {
	for ticks := time.Tick(progressEvery); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return
		}
		if now := latest.Swap(nil); now != nil {
			_ = q.update(ctx, id, func(r *sharedRun, _ *cluster.Entry) error { // or at the next step
				if r.Progress, r.Doing = now.Progress, now.Doing; !r.Active() {
					return cluster.Unchanged
				}
				return nil
			})
		}
		if !q.read(id, q.Cluster.Get(runKey(id))).Active() {
			return
		}
	}
}

func (q *SharedQueue) finish(ctx context.Context, id string, result []byte, failure error) error {
	return q.withResult(ctx, id, result, func(attach func(*cluster.Entry) error) error {
		return q.update(ctx, id, func(r *sharedRun, e *cluster.Entry) error {
			switch {
			case !r.Active():
				return cluster.Unchanged
			case failure != nil:
				r.fail(failure)
				q.Logger.Warn("a run failed", "id", id, "error", failure)
			default:
				r.Status.Status, r.Progress, r.Doing = "done", 1, ""
			}
			return attach(e)
		})
	})
}
