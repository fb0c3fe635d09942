package store

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/setmeet/setmeet/internal/server/cluster"
)

// In a cluster, a set's entry stands in for its record's file, and the directory
// holds only copies.

const (
	setKind = "sets"
	// turnMax is how long a write waits for one that has asked to go first.
	turnMax = time.Minute
	// transfers is how many files of a version are on their way at once.
	transfers = 4
)

func setKey(name string) string { return setKind + "." + stem(name) }

// A sharedSet is the value of a set's entry. The fences outlive the record.
type sharedSet struct {
	Record json.RawMessage   `json:"record,omitempty"`
	Tag    string            `json:"tag,omitempty"` // the record's
	Fences map[string]uint64 `json:"fences,omitempty"`
	// Turn is the term of a replica whose write has been overtaken. Without it, one
	// that must first fetch each version would never catch up with one that made it.
	Turn string `json:"turn,omitempty"`
}

var errOvertaken = errors.New("another replica has written the set")

// OpenShared is Open for the sets of a cluster. It leaves the directory's own alone.
func OpenShared(dir string, keysMax int64, shared *cluster.Cluster) (*Store, error) {
	s, err := open(dir, "copies", keysMax)
	if err != nil {
		return nil, err
	}
	s.shared, s.followed = shared, map[string]uint64{}
	s.followAll()
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	for _, entry := range entries {
		if _, ours := ownerOf(entry.Name()); ours && s.holders[entry.Name()] == 0 {
			_ = os.Remove(s.path(entry.Name())) // or at the next start
		}
	}
	s.background.Go(s.keepCopies)
	return s, nil
}

// refresh takes in every write to the set that any replica has acknowledged.
func (s *Store) refresh(name string) error {
	if s.shared == nil {
		return nil
	}
	err := s.shared.Sync()
	s.follow(name)
	return err
}

func (s *Store) followAll() (changed <-chan struct{}) {
	entries, changed := s.shared.All(setKind)
	names := s.Names()
	for encoded := range entries {
		if name, err := hex.DecodeString(encoded); err == nil && CheckName(string(name)) == nil {
			names = append(names, string(name))
		}
	}
	for _, name := range names {
		s.follow(name)
	}
	return changed
}

// follow makes the set's latest known entry current.
func (s *Store) follow(name string) {
	s.following.Lock()
	defer s.following.Unlock()
	e := s.shared.Get(setKey(name))
	if e.Revision == s.followed[name] {
		return
	}
	s.followed[name] = e.Revision
	var set sharedSet
	err := e.Decode(&set)
	s.mu.Lock()
	old := s.sets[name]
	s.mu.Unlock()
	switch {
	case err != nil:
		s.install(record{Info: Info{Name: name}}, stamp{}, &UnreadableError{setKey(name), err.Error()})
	case set.Record == nil:
		s.uninstall(name)
	case old != nil && old.Tag == set.Tag:
		return
	default:
		r, err := parseRecord(set.Record, setKey(name), name)
		for _, file := range r.seals() {
			file.origin = &origin{setKey(name), e.Files[file.File]}
		}
		r.Name, r.Tag = name, set.Tag
		s.install(r, stamp{size: -1}, err)
	}
	if old != nil {
		old.Release()
	}
}

func (s *Store) update(ctx context.Context, name string, change func(*sharedSet, *cluster.Entry) error) error {
	return s.shared.Update(ctx, setKey(name), func(e *cluster.Entry) error {
		var set sharedSet
		if err := e.Decode(&set); err != nil {
			return err
		}
		if err := change(&set, e); err != nil {
			return err
		}
		if e.Set(set); set.Record == nil && set.Fences == nil && set.Turn == "" {
			e.Value = nil
		}
		return nil
	})
}

// publish is commit in a cluster. A nil record deletes the set.
func (d *draft) publish(ctx context.Context, r *record) error {
	defer d.store.follow(d.name) // while the draft still holds the files
	err := d.swap(ctx, r, func(set *sharedSet) error {
		if d.current == nil && set.Record != nil || d.current != nil && set.Tag != d.current.Tag || d.mustYield(set) {
			return errOvertaken
		}
		// Again, for a fence may have risen. If it does from now on, the swap fails.
		return d.condition(d.current)
	})
	d.hasTurn = d.hasTurn && err != nil
	return err
}

func (d *draft) swap(ctx context.Context, r *record, allow func(*sharedSet) error) error {
	files, err := d.upload(ctx, r)
	if err != nil {
		return err
	}
	return d.store.update(ctx, d.name, func(set *sharedSet, e *cluster.Entry) error {
		if err := allow(set); err != nil {
			return err
		}
		if set.Record, set.Tag, set.Turn, e.Files = nil, "", "", files; r == nil {
			return nil
		}
		set.Record, _ = json.Marshal(r) // plain fields cannot fail
		set.Tag = r.Tag
		return d.uploading.Check()
	})
}

// upload sends those of a record's files that the cluster lacks.
func (d *draft) upload(ctx context.Context, r *record) (map[string]cluster.File, error) {
	if r == nil {
		return nil, nil
	}
	if d.uploading == nil {
		d.uploading = d.store.shared.Upload(setKey(d.name))
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for _, file := range r.seals() {
		if file.origin == nil {
			file.origin = &origin{key: setKey(d.name)}
			group.Go(func() error { return d.send(ctx, file) })
		}
	}
	err := group.Wait()
	files := map[string]cluster.File{}
	for _, file := range r.seals() {
		files[file.File] = file.origin.parts
	}
	return files, err
}

func (d *draft) send(ctx context.Context, file *seal) error {
	local, err := os.Open(d.store.path(file.File))
	if err != nil {
		return err
	}
	defer local.Close()
	file.origin.parts, err = d.uploading.Put(ctx, local)
	return err
}

func (d *draft) mustYield(set *sharedSet) bool {
	shared := d.store.shared
	return set.Turn != "" && set.Turn != shared.Term().ID && shared.Lasts(set.Turn)
}

// takeTurn has the other replicas' writes wait for this one. It is for fairness alone.
func (d *draft) takeTurn(ctx context.Context) error {
	for start := time.Now(); ctx.Err() == nil; {
		_, changed := d.store.shared.All(setKind)
		err := d.store.update(ctx, d.name, func(set *sharedSet, _ *cluster.Entry) error {
			if d.mustYield(set) && time.Since(start) < turnMax {
				return errOvertaken
			}
			set.Turn, d.hasTurn = d.store.shared.Term().ID, true
			return nil
		})
		if !errors.Is(err, errOvertaken) {
			return err
		}
		select {
		case <-changed:
		case <-time.After(time.Second): // its term may have ended
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (d *draft) endShared() {
	if d.uploading != nil {
		d.uploading.End()
	}
	if d.hasTurn {
		go d.store.yieldTurn(d.name)
	}
}

// yieldTurn outlasts an outage, or the others would wait for turnMax after it.
func (s *Store) yieldTurn(name string) {
	for s.open.Err() == nil && errors.Is(s.update(s.open, name, func(set *sharedSet, _ *cluster.Entry) error {
		if set.Turn != s.shared.Term().ID {
			return cluster.Unchanged
		}
		set.Turn = ""
		return nil
	}), cluster.ErrUnavailable) {
		time.Sleep(100 * time.Millisecond)
	}
}

func (s *Store) fenceShared(name, lockName string, fence uint64) error {
	return s.update(s.open, name, func(set *sharedSet, _ *cluster.Entry) error {
		switch highest := set.Fences[lockName]; {
		case fence < highest:
			return &StaleError{lockName, fence, highest}
		case fence == highest:
			return cluster.Unchanged
		case set.Fences == nil:
			set.Fences = map[string]uint64{}
		}
		set.Fences[lockName] = fence
		return nil
	})
}
