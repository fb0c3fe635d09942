package runqueue

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/setmeet/setmeet/internal/bench/runfile"
	"github.com/setmeet/setmeet/internal/server/cluster"
)

const (
	runKind    = "runs"
	resultFile = "run"
)

func runKey(id string) string { return runKind + "." + id }

// A sharedRun is a run's entry. Its result is the entry's file.
type sharedRun struct {
	Status
	Term string `json:"term,omitempty"` // that runs it
}

// A SharedQueue is a Queue for a cluster. Each replica takes one run at a time.
type SharedQueue struct {
	Runner
	Cluster *cluster.Cluster
}

// read takes a run whose replica has gone to have failed.
func (q *SharedQueue) read(id string, e cluster.Entry) sharedRun {
	var r sharedRun
	err := e.Decode(&r)
	if err == nil && r.Status.Status == "running" && !q.Cluster.Lasts(r.Term) {
		err = errCutOff
	}
	if r.ID = id; err != nil {
		r.fail(err)
	}
	return r
}

// update changes nothing once the run is removed.
func (q *SharedQueue) update(ctx context.Context, id string, change func(*sharedRun, *cluster.Entry) error) error {
	return q.Cluster.Update(ctx, runKey(id), func(e *cluster.Entry) error {
		if e.Value == nil {
			return ErrNotFound
		}
		r := q.read(id, *e)
		err := change(&r, e)
		if e.Value != nil {
			e.Set(r)
		}
		return err
	})
}

// List is Queue.List.
func (q *SharedQueue) List() (all []Status, changed <-chan struct{}, err error) {
	if err := q.Cluster.Sync(); err != nil {
		return nil, nil, err
	}
	entries, changed := q.Cluster.All(runKind)
	for id, e := range entries {
		all = append(all, q.read(id, e).Status)
	}
	slices.SortFunc(all, func(a, b Status) int { return a.Created.Compare(b.Created) })
	return all, changed, nil
}

// Add is Queue.Add. The job comes before the entry and can stand in for it, so no
// crash leaves a run that is queued for ever.
func (q *SharedQueue) Add(request runfile.Request) (Status, error) {
	all, _, err := q.List()
	if err != nil {
		return Status{}, err
	}
	s, err := newStatus(request, all)
	if err != nil {
		return s, err
	}
	job, _ := json.Marshal(s) // it came from JSON
	if err := q.Cluster.Enqueue(job); err != nil {
		return s, err
	}
	return s, q.create(context.Background(), s, nil)
}

// create writes an entry unless the run has ever had one.
func (q *SharedQueue) create(ctx context.Context, s Status, result []byte) error {
	return q.withResult(ctx, s.ID, result, func(attach func(*cluster.Entry) error) error {
		return q.Cluster.Update(ctx, runKey(s.ID), func(e *cluster.Entry) error {
			if e.Value != nil || e.Revision != 0 && result == nil {
				return cluster.Unchanged
			}
			e.Set(sharedRun{Status: s})
			return attach(e)
		})
	})
}

// withResult uploads a result, if there is one, for write to attach to the run's entry.
func (q *SharedQueue) withResult(ctx context.Context, id string, result []byte, write func(attach func(*cluster.Entry) error) error) error {
	if result == nil {
		return write(func(*cluster.Entry) error { return nil })
	}
	upload := q.Cluster.Upload(runKey(id))
	defer upload.End()
	file, err := upload.Put(ctx, bytes.NewReader(result))
	if err != nil {
		return err
	}
	return write(func(e *cluster.Entry) error {
		e.Files = map[string]cluster.File{resultFile: file}
		return upload.Check()
	})
}

// Result is Queue.Result.
func (q *SharedQueue) Result(id string) (*runfile.Run, error) {
	var text bytes.Buffer
	file := q.Cluster.Get(runKey(id)).Files[resultFile]
	if file == nil {
		return nil, ErrNotFound
	}
	if err := q.Cluster.Download(context.Background(), runKey(id), file, &text); err != nil {
		return nil, err
	}
	return runfile.Parse(text.Bytes())
}

// Delete is Queue.Delete.
func (q *SharedQueue) Delete(id string) error {
	return q.update(context.Background(), id, func(r *sharedRun, e *cluster.Entry) error {
		if r.Active() {
			r.Status.Status, r.Doing = "cancelled", ""
		} else {
			e.Value = nil
		}
		return nil
	})
}

// Import copies the runs of a Queue that the cluster lacks. Those that wait do not run.
func (q *SharedQueue) Import(ctx context.Context, from *Queue) (int, error) {
	all, _, _ := from.List()
	for _, s := range all {
		var result []byte
		if s.Active() {
			s.fail(errors.New("it was still waiting when its server's data moved to a cluster"))
		} else if s.Status == "done" {
			stored, err := from.load(s.ID)
			if result = stored.Run; err != nil {
				return 0, err
			}
		}
		if err := q.create(ctx, s, result); err != nil {
			return 0, err
		}
	}
	return len(all), nil
}
