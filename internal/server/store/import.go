package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/setmeet/setmeet/internal/server/cluster"
)

// errStaysDeleted is about a set that an import has brought, and that has been deleted since.
var errStaysDeleted = errors.New("it has been deleted since it was imported")

// CopyTo gives a cluster this directory's sets, as they are, and their fences. It never replaces
// a set or brings a deleted one back, and so can be run again. It calls done with each set that
// the cluster then has, or has had from an earlier call and has deleted.
func (s *Store) CopyTo(ctx context.Context, to *cluster.Cluster, done func(set Info, deleted bool)) error {
	// This replica follows no entries. It only sends the Store's files.
	target := &replica{store: s, cluster: to, open: ctx}
	fences, _ := fs.Glob(os.DirFS(s.fencesDir()), "*/*.fence") // The pattern is well formed.
	for _, path := range fences {
		if err := target.importFence(filepath.Join(s.fencesDir(), path)); err != nil {
			return fmt.Errorf("a fence: %w", err)
		}
	}
	var failures []error
	for v := range s.versionsAfter("") {
		err := target.importSet(ctx, v)
		switch {
		case err == nil:
			done(v.Info, false)
		case errors.Is(err, errStaysDeleted):
			done(v.Info, true)
		case errors.Is(err, cluster.ErrUnavailable) || ctx.Err() != nil:
			return err
		default:
			failures = append(failures, fmt.Errorf("the set %q: %w", v.Name, err))
		}
	}
	return errors.Join(failures...)
}

func (r *replica) importFence(path string) error {
	var saved fenceRecord
	if err := loadJSON(path, &saved); err != nil {
		return err
	}
	if err := cmp.Or(CheckName(saved.Set), CheckLockName(saved.Lock)); err != nil {
		return err
	}
	// Without this note, an entry that has only a fence would look like that of a deleted set.
	err := r.update(r.open, saved.Set, func(set *sharedSet, entry *cluster.Entry) error {
		if entry.Revision != 0 {
			return cluster.Unchanged
		}
		set.Importing = true
		return nil
	})
	if err != nil {
		return err
	}
	err = r.raiseFence(saved.Set, saved.Lock, saved.Fence)
	if errors.As(err, new(*StaleError)) {
		return nil // The cluster already has a higher one.
	}
	return err
}

func (r *replica) importSet(ctx context.Context, v *Version) error {
	if v.unreadable != nil {
		return v.unreadable
	}
	claim := func(set *sharedSet, entry *cluster.Entry) error {
		if err := requireUnused(set, entry, v.Tag); err != nil {
			return err
		}
		set.Imported = v.Tag
		return nil
	}

	// The swap checks this again. To look first spares an upload that would be of no use.
	entry := r.cluster.Get(setKey(v.Name))
	var known sharedSet
	if err := entry.Decode(&known); err != nil {
		return err
	}
	if known.Tag == v.Tag {
		return nil
	}
	if err := requireUnused(&known, &entry, v.Tag); err != nil {
		return err
	}

	// The upload notes each file's origin in the record, so it gets a copy.
	copied := v.clone()
	for _, file := range copied.seals() {
		if err := r.store.check(*file); err != nil {
			return err
		}
	}
	write := &replicaWrite{replica: r, draft: &draft{store: r.store, name: v.Name}}
	defer write.end()
	return write.swap(ctx, &copied, claim)
}

// requireUnused fails unless the cluster has never had a set under the entry's name. The tag is
// that of the version to import.
func requireUnused(set *sharedSet, entry *cluster.Entry, tag string) error {
	switch {
	case set.Tag == tag:
		return cluster.Unchanged
	case set.Record != nil:
		return errors.New("the cluster has another of that name, which stays")
	case set.Imported == tag:
		return errStaysDeleted
	case entry.Revision != 0 && !set.Importing:
		return errors.New("the cluster has deleted a set of that name, and an import brings none back; upload it if it is wanted")
	}
	return nil
}
