// Package runqueue is a server's benchmarks: a queue that runs them one at a time, each
// in a process of its own, and that outlasts a restart.
package runqueue

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/setmeet/setmeet/internal/bench/runfile"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/server/store"
)

// The limits of a server's runs.
const (
	QueueMax = 32
	TimeMax  = 2 * time.Hour
)

// These are for the caller to explain.
var (
	ErrNotFound  = errors.New("no such run")
	ErrQueueFull = fmt.Errorf("%d runs are waiting, which is the limit", QueueMax)
	errCancelled = errors.New("cancelled")
	errCutOff    = errors.New("the server stopped while it ran")
)

// A Status is all that is known of a run but its result.
type Status struct {
	ID       string          `json:"id"`
	Status   string          `json:"status" enum:"queued,running,done,failed,cancelled"`
	Progress float64         `json:"progress" doc:"From 0 to 1"`
	Doing    string          `json:"doing,omitempty"`
	Error    string          `json:"error,omitempty"`
	Label    string          `json:"label,omitempty"`
	Created  time.Time       `json:"created"`
	Request  runfile.Request `json:"request"`
}

// Active reports whether the run has yet to end.
func (s Status) Active() bool { return s.Status == "queued" || s.Status == "running" }

func (s *Status) fail(err error) { s.Status, s.Doing, s.Error = "failed", "", input.Cause(err).Error() }

func newStatus(request runfile.Request, others []Status) (Status, error) {
	if len(slices.DeleteFunc(others, func(s Status) bool { return s.Status != "queued" })) >= QueueMax {
		return Status{}, ErrQueueFull
	}
	return Status{ID: strings.ToLower(rand.Text()[:16]), Status: "queued", Label: request.Label, Created: time.Now().UTC(), Request: request}, nil
}

// A record is what is stored.
type record struct {
	Status
	Run json.RawMessage `json:"run,omitempty"`
}

// A Queue must be given its fields, and then opened.
type Queue struct {
	Runner
	Store *store.Store

	mu      sync.Mutex
	all     []*Status // oldest first
	changed chan struct{}
	cancel  context.CancelCauseFunc // of the run under way
}

// Open reads the stored runs. One that cannot be read, or was cut off, has failed.
func (q *Queue) Open() error {
	q.changed = make(chan struct{})
	ids, err := q.Store.Runs()
	for _, id := range ids {
		r, err := q.load(id)
		if err == nil && r.Status.Status == "running" {
			err = errCutOff
		}
		if r.ID = id; err != nil {
			r.fail(err)
		}
		q.all = append(q.all, &r.Status)
	}
	slices.SortFunc(q.all, func(a, b *Status) int { return a.Created.Compare(b.Created) })
	return err
}

func (q *Queue) load(id string) (r record, err error) {
	data, err := q.Store.LoadRun(id)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, err
}

func (q *Queue) save(r record) error {
	data, _ := json.Marshal(r) // it came from JSON
	return q.Store.SaveRun(r.ID, data)
}

// announce needs the lock.
func (q *Queue) announce() {
	close(q.changed)
	q.changed = make(chan struct{})
}

// List returns the runs, oldest first, and what is closed at their next change.
func (q *Queue) List() (all []Status, changed <-chan struct{}, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.list(), q.changed, nil
}

func (q *Queue) list() (all []Status) {
	for _, s := range q.all {
		all = append(all, *s)
	}
	return all
}

// Add returns once the request is on the disk.
func (q *Queue) Add(request runfile.Request) (Status, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s, err := newStatus(request, q.list())
	if err == nil {
		err = q.save(record{Status: s})
	}
	if err != nil {
		return s, err
	}
	q.all = append(q.all, new(s))
	q.announce()
	return s, nil
}

// Result returns the run file of one that is done.
func (q *Queue) Result(id string) (*runfile.Run, error) {
	r, err := q.load(id)
	if err != nil {
		return nil, err
	}
	return runfile.Parse(r.Run)
}

// Delete cancels an active run, and removes one that has ended.
func (q *Queue) Delete(id string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	at := slices.IndexFunc(q.all, func(s *Status) bool { return s.ID == id })
	if at < 0 {
		return ErrNotFound
	}
	defer q.announce()
	s := *q.all[at]
	if !s.Active() {
		err := q.Store.DeleteRun(id)
		if err == nil {
			q.all = slices.Delete(q.all, at, at+1)
		}
		return err
	}
	if s.Status == "running" {
		q.cancel(errCancelled)
	}
	// It is cancelled even if the disk fails; then a restart may bring it back.
	s.Status, s.Doing = "cancelled", ""
	*q.all[at] = s
	return q.save(record{Status: s})
}

// Serve runs the queue until ctx ends.
func (q *Queue) Serve(ctx context.Context) {
	for ctx.Err() == nil {
		q.mu.Lock()
		at, changed := slices.IndexFunc(q.all, func(s *Status) bool { return s.Status == "queued" }), q.changed
		if at >= 0 {
			q.carryOut(ctx, q.all[at])
		}
		q.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// carryOut holds the lock, except while the worker runs.
func (q *Queue) carryOut(serving context.Context, s *Status) {
	ctx, cancel := context.WithCancelCause(serving)
	defer cancel(nil)
	s.Status, q.cancel = "running", cancel
	q.announce()
	var run *runfile.Run
	err := q.save(record{Status: *s})
	if request := s.Request; err == nil {
		q.mu.Unlock()
		run, err = q.execute(ctx, request, func(fraction float64, doing string) {
			q.mu.Lock()
			defer q.mu.Unlock()
			if s.Active() {
				s.Progress, s.Doing = fraction, doing
				q.announce()
			}
		})
		q.mu.Lock()
	}
	if !s.Active() {
		return // it was cancelled, and that is stored
	}
	defer q.announce()
	if s.Doing = ""; err == nil {
		done := *s
		done.Status, done.Progress = "done", 1
		if err = q.save(record{done, run.JSON()}); err == nil {
			*s = done
			return
		}
	}
	if serving.Err() != nil {
		err = errCutOff
	}
	s.fail(err)
	q.Logger.Warn("a run failed", "id", s.ID, "error", cmp.Or(q.save(record{Status: *s}), err))
}
