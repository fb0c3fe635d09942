package runqueue

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/setmeet/setmeet/internal/server/cluster"
)

const (
	runKind    = "runs" // It begins the key of each run's entry.
	resultFile = "run"  // It names the entry's file that holds the result.

	// progressEvery spares the cluster a write at each step of a run.
	progressEvery = 500 * time.Millisecond
)

func runKey(id string) string { return runKind + "." + id }

// A shared is the Storage of a replica. Each run has an entry in the cluster, and
// while it waits also a job in the work queue, which hands it to one replica.
type shared struct{ cluster *cluster.Cluster }

// An entryRecord is the value of a run's entry.
type entryRecord struct {
	Status
	// Term is that of the replica which has claimed the run.
	Term string `json:"term,omitempty"`
	// ResultDue marks a run whose result Import has yet to copy.
	ResultDue bool `json:"result_due,omitempty"`
}

// InCluster returns the runs that a cluster's replicas share.
func InCluster(c *cluster.Cluster) Storage { return shared{c} }

// decode reads a run's entry. A run has failed if that cannot be read, or its replica has gone.
func (s shared) decode(id string, e cluster.Entry) entryRecord {
	var r entryRecord
	err := e.Decode(&r)
	r.ID = id
	if err != nil {
		r.fail(err)
	} else if r.Status.Status == Running && !s.cluster.Lasts(r.Term) {
		r.fail(errCutOff)
	}
	return r
}

func (s shared) list() ([]Status, <-chan struct{}, error) {
	if err := s.cluster.Sync(); err != nil {
		return nil, nil, err
	}
	entries, changed := s.cluster.All(runKind)
	var all []Status
	for id, e := range entries {
		all = append(all, s.decode(id, e).Status)
	}
	sortOldestFirst(all)
	return all, changed, nil
}

// add writes the job before the entry. The job can stand in for the entry, so no
// crash between the two leaves a run that is queued for ever.
func (s shared) add(status Status) error {
	all, _, err := s.list()
	if err != nil {
		return err
	}
	if err := checkRoom(all); err != nil {
		return err
	}
	job, _ := json.Marshal(status) // All of it came from JSON.
	if err := s.cluster.Enqueue(job); err != nil {
		return err
	}
	return s.create(context.Background(), entryRecord{Status: status})
}

// create writes a run's entry unless it has ever had one, so a run that was removed stays so.
func (s shared) create(ctx context.Context, r entryRecord) error {
	return s.cluster.Update(ctx, runKey(r.ID), func(e *cluster.Entry) error {
		if e.Revision != 0 {
			return cluster.Unchanged
		}
		e.Set(r)
		return nil
	})
}

func (s shared) keep(ctx context.Context, status Status, result []byte) error {
	return s.updateWithResult(ctx, status.ID, result, func(e *cluster.Entry) error {
		e.Set(entryRecord{Status: status})
		return nil
	})
}

// updateWithResult changes a run's entry. If there is a result, it uploads that first
// and attaches it in the same change.
func (s shared) updateWithResult(ctx context.Context, id string, result []byte, change func(*cluster.Entry) error) error {
	if result == nil {
		return s.cluster.Update(ctx, runKey(id), change)
	}
	upload := s.cluster.Upload(runKey(id))
	defer upload.End()
	file, err := upload.Put(ctx, bytes.NewReader(result))
	if err != nil {
		return err
	}
	return s.cluster.Update(ctx, runKey(id), func(e *cluster.Entry) error {
		if err := change(e); err != nil {
			return err
		}
		e.Files = map[string]cluster.File{resultFile: file}
		return upload.Check()
	})
}

// updateActive changes a run's status, unless the run has ended or has been removed.
func (s shared) updateActive(ctx context.Context, id string, result []byte, change func(*Status)) error {
	return s.updateWithResult(ctx, id, result, func(e *cluster.Entry) error {
		r := s.decode(id, *e)
		if !r.Active() {
			return cluster.Unchanged
		}
		change(&r.Status)
		e.Set(r)
		return nil
	})
}

func (s shared) result(id string) ([]byte, error) {
	file := s.cluster.Get(runKey(id)).Files[resultFile]
	if file == nil {
		return nil, ErrNotFound
	}
	var content bytes.Buffer
	err := s.cluster.Download(context.Background(), runKey(id), file, &content)
	return content.Bytes(), err
}

func (s shared) cancel(id string) (status Status, err error) {
	err = s.cluster.Update(context.Background(), runKey(id), func(e *cluster.Entry) error {
		if e.Value == nil {
			return ErrNotFound
		}
		r := s.decode(id, *e)
		status = r.Status
		if !r.Active() {
			return ErrEnded
		}
		r.cancel()
		status = r.Status
		e.Set(r)
		return nil
	})
	return status, err
}

func (s shared) cancelOrRemove(id string) error {
	return s.cluster.Update(context.Background(), runKey(id), func(e *cluster.Entry) error {
		if e.Value == nil {
			return ErrNotFound
		}
		r := s.decode(id, *e)
		if r.Active() {
			r.cancel()
			e.Set(r)
		} else {
			e.Value = nil
		}
		return nil
	})
}

func (s shared) claim(ctx context.Context) (status Status, claimed bool) {
	s.cluster.Take(ctx, func(job []byte) (err error) {
		// A job that cannot be read is dropped, since no replica could do more with it.
		if json.Unmarshal(job, &status) == nil {
			status.Status = Running
			claimed, err = s.claimEntry(ctx, status)
		}
		return err
	})
	return status, claimed
}

// claimEntry assigns a run to this replica's term. It tries until it knows the outcome
// or the term ends, because the others leave a run to the term that has it, even if
// that term never heard that its write succeeded.
func (s shared) claimEntry(ctx context.Context, status Status) (claimed bool, err error) {
	term := s.cluster.Term()
	assign := func(e *cluster.Entry) error {
		r := s.decode(status.ID, *e)
		neverWritten := e.Revision == 0
		alreadyOurs := r.Active() && r.Term == term.ID
		claimed = neverWritten || r.Status.Status == Queued || alreadyOurs
		if !claimed {
			return cluster.Unchanged
		}
		if !term.Held() {
			return cluster.ErrUnavailable
		}
		e.Set(entryRecord{Status: status, Term: term.ID})
		return nil
	}
	whileTermLasts, cancel := context.WithCancel(ctx)
	defer cancel()
	detach := context.AfterFunc(term.Context, cancel)
	defer detach()
	err = cluster.RetryWhileUnavailable(whileTermLasts, func() error {
		return s.cluster.Update(ctx, runKey(status.ID), assign)
	})
	return claimed && err == nil, err
}

func (s shared) isActive(id string) (bool, <-chan struct{}) {
	entries, changed := s.cluster.All(runKind)
	return s.decode(id, entries[id]).Active(), changed
}

func (s shared) setProgress(ctx context.Context, id string, p progress) {
	// If this write fails, the next one makes up for it.
	_ = s.updateActive(ctx, id, nil, func(status *Status) {
		status.Progress = p.fraction
		status.Doing = p.doing
	})
	select {
	case <-time.After(progressEvery):
	case <-ctx.Done():
	}
}

func (s shared) finish(ctx context.Context, id string, o outcome) error {
	select {
	case <-ctx.Done():
		// A replica that is stopping does not wait for NATS. The end of its term fails the run.
		return nil
	default:
	}
	err := s.updateActive(ctx, id, o.result, func(status *Status) { status.end(o) })
	if o.err != nil && errors.Is(err, cluster.ErrFull) {
		// A failure takes little room, so it is worth trying until collection has freed some.
		return fmt.Errorf("%w: %w", cluster.ErrUnavailable, err)
	}
	return err
}
