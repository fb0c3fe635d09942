package store

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/setmeet/setmeet/internal/server/cluster"
)

// turnMax is how long a write waits for another replica that has asked to go first.
const turnMax = time.Minute

var errOvertaken = errors.New("another replica has written the set")

// A replicaWrite is a transaction that commits by uploading its files and swapping the set's entry.
type replicaWrite struct {
	replica *replica
	draft   *draft
	// upload is nil until the first file is sent.
	upload *cluster.Upload
	// hasTurn is true while the entry may ask other replicas to wait for this write.
	hasTurn bool
}

func (r *replica) begin(d *draft) transaction { return &replicaWrite{replica: r, draft: d} }

func (w *replicaWrite) run(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if !errors.Is(err, errOvertaken) {
			return err
		}
		if err := w.takeTurn(ctx); err != nil {
			return err
		}
	}
}

func (w *replicaWrite) commit(ctx context.Context, r *record) error {
	d := w.draft
	// The new version must be installed while the draft still holds its files.
	defer w.replica.follow(d.name)
	err := w.swap(ctx, r, func(set *sharedSet, _ *cluster.Entry) error {
		if !set.isAt(d.current) || w.mustYield(set) {
			return errOvertaken
		}
		// A fence may have risen since the condition was asked. If one rises from now on, the swap fails.
		return d.condition(d.current)
	})
	if err == nil {
		w.hasTurn = false // The swap has cleared it.
	}
	return err
}

// swap puts a record, or none, in the set's entry, unless allow objects to what is there.
func (w *replicaWrite) swap(ctx context.Context, r *record, allow func(*sharedSet, *cluster.Entry) error) error {
	var files map[string]cluster.File
	if r != nil {
		var err error
		if files, err = w.uploadFiles(ctx, r); err != nil {
			return err
		}
	}
	return w.replica.update(ctx, w.draft.name, func(set *sharedSet, entry *cluster.Entry) error {
		if err := allow(set, entry); err != nil {
			return err
		}
		entry.Files = files
		*set = sharedSet{Fences: set.Fences, Imported: set.Imported}
		if r == nil {
			return nil
		}
		set.Record, _ = json.Marshal(r) // Plain fields cannot fail.
		set.Tag = r.Tag
		set.Unsettled = !r.isSettled()
		return w.upload.Check()
	})
}

// uploadFiles sends those of a record's files that the cluster lacks, and returns where they all are.
func (w *replicaWrite) uploadFiles(ctx context.Context, r *record) (map[string]cluster.File, error) {
	key := setKey(w.draft.name)
	if w.upload == nil {
		w.upload = w.replica.cluster.Upload(key)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfersMax)
	for _, file := range r.seals() {
		if file.origin == nil {
			file.origin = &origin{key: key}
			group.Go(func() error { return w.uploadFile(ctx, file) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	files := map[string]cluster.File{}
	for _, file := range r.seals() {
		files[file.File] = file.origin.parts
	}
	return files, nil
}

func (w *replicaWrite) uploadFile(ctx context.Context, file *seal) error {
	local, err := os.Open(w.replica.store.path(file.File))
	if err != nil {
		return err
	}
	defer local.Close()
	file.origin.parts, err = w.upload.Put(ctx, local)
	return err
}

// mustYield reports whether another replica that is still alive has the turn.
func (w *replicaWrite) mustYield(set *sharedSet) bool {
	shared := w.replica.cluster
	return set.Turn != "" && set.Turn != shared.Term().ID && shared.Lasts(set.Turn)
}

// takeTurn has the other replicas' writes wait for this one. Only fairness depends on it.
func (w *replicaWrite) takeTurn(ctx context.Context) error {
	shared := w.replica.cluster
	start := time.Now()
	for ctx.Err() == nil {
		changed := shared.Changed(setKind)
		err := w.replica.update(ctx, w.draft.name, func(set *sharedSet, _ *cluster.Entry) error {
			if w.mustYield(set) && time.Since(start) < turnMax {
				return errOvertaken
			}
			set.Turn = shared.Term().ID
			w.hasTurn = true
			return nil
		})
		if !errors.Is(err, errOvertaken) {
			return err
		}
		select {
		case <-changed:
		case <-time.After(time.Second): // The other replica's term may have ended.
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (w *replicaWrite) end() {
	if w.upload != nil {
		w.upload.End()
	}
	if w.hasTurn {
		go w.replica.giveUpTurn(w.draft.name)
	}
}

// giveUpTurn keeps trying through an outage, or the others would wait for turnMax after it.
// That limit is also why a failure needs no handling.
func (r *replica) giveUpTurn(name string) {
	_ = cluster.RetryWhileUnavailable(r.open, func() error {
		return r.update(r.open, name, func(set *sharedSet, _ *cluster.Entry) error {
			if set.Turn != r.cluster.Term().ID {
				return cluster.Unchanged
			}
			set.Turn = ""
			return nil
		})
	})
}
