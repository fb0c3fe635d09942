// Package runqueue is a server's queue of benchmarks. A Queue carries them out one at
// a time, each in a process of its own. Its Storage, a data directory or a cluster,
// keeps them across a restart.
package runqueue

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/server/cluster"
)

const (
	// QueueMax is the most runs that may wait.
	QueueMax = 32
	// TimeMax is the longest that a run may last.
	TimeMax = 2 * time.Hour
	// resultPatience is how long a result waits for a cluster's quorum before the
	// run counts as failed. It outlasts an election.
	resultPatience = time.Minute
	// recheckEvery bounds the time in which a run learns that its replica has lost
	// its term, which changes no run and so signals nothing.
	recheckEvery = 500 * time.Millisecond
)

var (
	// ErrNotFound means that no run has the given id.
	ErrNotFound = errors.New("no such run")
	// ErrQueueFull means that QueueMax runs are waiting.
	ErrQueueFull = fmt.Errorf("%d runs are waiting, which is the limit", QueueMax)
	// ErrEnded means that a run cannot be cancelled any more.
	ErrEnded = errors.New("the run has ended")

	errCancelled = errors.New("cancelled")
	errCutOff    = errors.New("the server stopped while it ran")
)

// A Storage keeps runs. OpenDirectory and InCluster return the two kinds. In both, a
// run whose server stopped while it ran reads as failed.
type Storage interface {
	// list returns the runs, oldest first, and a channel that is closed at their next change.
	list() (all []Status, changed <-chan struct{}, err error)
	// add stores a new run for good, or fails with ErrQueueFull.
	add(s Status) error
	// keep stores a run that is done, with its run file.
	keep(ctx context.Context, s Status, result []byte) error
	// result returns the run file of a run that is done.
	result(id string) ([]byte, error)
	// cancel cancels an active run, or fails with ErrEnded. It returns the run either way.
	cancel(id string) (Status, error)
	// cancelOrRemove cancels an active run, and removes one that has ended.
	cancelOrRemove(id string) error

	// claim waits for a queued run, and marks it as running here. It may also return with none.
	claim(ctx context.Context) (s Status, claimed bool)
	// isActive reports whether a run is to go on, with a channel that is closed when that may have changed.
	isActive(id string) (active bool, changed <-chan struct{})
	// setProgress records how far an active run is. It may take its time, to limit the rate of writes.
	setProgress(ctx context.Context, id string, p progress)
	// finish ends a run. It does nothing to one that has ended or has been removed.
	finish(ctx context.Context, id string, o outcome) error
}

// A Queue is a server's runs. In a cluster each replica has one, over the same runs.
type Queue struct {
	storage Storage
	runner  Runner
}

// New returns a queue, which carries out nothing until Serve is called.
func New(storage Storage, runner Runner) *Queue {
	return &Queue{storage: storage, runner: runner}
}

// List returns the runs, oldest first, and a channel that is closed at their next change.
func (q *Queue) List() (all []Status, changed <-chan struct{}, err error) { return q.storage.list() }

// Add queues a request, and returns once that would survive a crash. The access is Public or Private.
func (q *Queue) Add(request bench.Request, access string) (Status, error) {
	s := newStatus(request, access)
	return s, q.storage.add(s)
}

// Keep stores a run that was made elsewhere, and returns once that would survive a crash.
func (q *Queue) Keep(ctx context.Context, run *bench.Run, access string) (Status, error) {
	s := newStatus(bench.Outline(run), access)
	s.Measured = run.Started
	s.end(outcome{})
	return s, q.storage.keep(ctx, s, run.JSON())
}

// RunFile returns the file of a run that is done.
func (q *Queue) RunFile(id string) ([]byte, error) { return q.storage.result(id) }

// Result returns what a run that is done has measured.
func (q *Queue) Result(id string) (*bench.Run, error) {
	data, err := q.storage.result(id)
	if err != nil {
		return nil, err
	}
	return bench.ParseRun(data)
}

// Cancel cancels an active run, or fails with ErrEnded. It returns the run either way.
func (q *Queue) Cancel(id string) (Status, error) { return q.storage.cancel(id) }

// Delete cancels an active run, and removes one that has ended.
func (q *Queue) Delete(id string) error { return q.storage.cancelOrRemove(id) }

// Serve carries out the queued runs, one at a time, until ctx ends.
func (q *Queue) Serve(ctx context.Context) {
	for ctx.Err() == nil {
		if s, claimed := q.storage.claim(ctx); claimed {
			q.record(ctx, s.ID, q.carryOut(ctx, s))
		}
	}
}

// A progress is how far a run is, from 0 to 1, and what it is measuring.
type progress struct {
	fraction float64
	doing    string
}

// carryOut runs a worker until it ends, the run is cancelled, or the server stops.
func (q *Queue) carryOut(serving context.Context, s Status) outcome {
	ctx, stop := context.WithCancelCause(serving)
	latest := make(chan progress, 1)
	var helpers sync.WaitGroup
	helpers.Go(func() { q.storeProgress(ctx, s.ID, latest) })
	helpers.Go(func() {
		q.awaitEnd(ctx, s.ID)
		stop(errCancelled)
	})
	var o outcome
	readKeys := func(set string) ([][]byte, error) {
		// The set may have been replaced by a private one while the run waited.
		keys, public, err := q.runner.Keys(set)
		o.readPrivate = o.readPrivate || !public
		return keys, err
	}
	run, err := q.runner.execute(ctx, s.Request, readKeys, func(fraction float64, doing string) {
		// A report that the storage has not yet taken is replaced, so the worker never waits.
		select {
		case <-latest:
		default:
		}
		latest <- progress{fraction, doing}
	})
	stop(nil)
	helpers.Wait()
	switch {
	case err == nil:
		o.result = run.JSON()
	case serving.Err() != nil:
		o.err = errCutOff
	default:
		o.err = err
	}
	return o
}

func (q *Queue) storeProgress(ctx context.Context, id string, latest <-chan progress) {
	for {
		select {
		case p := <-latest:
			q.storage.setProgress(ctx, id, p)
		case <-ctx.Done():
			return
		}
	}
}

// awaitEnd returns when the run is no longer active, or ctx ends.
func (q *Queue) awaitEnd(ctx context.Context, id string) {
	for ctx.Err() == nil {
		active, changed := q.storage.isActive(id)
		if !active {
			return
		}
		select {
		case <-changed:
		case <-time.After(recheckEvery):
		case <-ctx.Done():
		}
	}
}

// record stores how a run ended. If its result cannot be stored, the run fails for that reason.
func (q *Queue) record(ctx context.Context, id string, o outcome) {
	if o.err == nil {
		waiting, cancel := context.WithTimeout(ctx, resultPatience)
		defer cancel()
		err := cluster.RetryWhileUnavailable(waiting, func() error { return q.storage.finish(ctx, id, o) })
		if err == nil {
			return
		}
		o = outcome{err: err, readPrivate: o.readPrivate}
	}
	if !errors.Is(o.err, errCancelled) {
		q.runner.Logger.Warn("a run failed", "id", id, "error", o.err)
	}
	// This has no deadline, since the run would otherwise read as running for as long as its server lives.
	err := cluster.RetryWhileUnavailable(ctx, func() error { return q.storage.finish(ctx, id, o) })
	if err != nil {
		q.runner.Logger.Warn("cannot store the end of a run", "id", id, "error", err)
	}
}
