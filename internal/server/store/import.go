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

// CopyTo gives a cluster this directory's sets, as they are, and their fences. It never
// replaces a set, and so can be run again. It calls done with each set that the cluster then has.
func (s *Store) CopyTo(ctx context.Context, to *cluster.Cluster, done func(Info)) error {
	// This replica follows no entries. It only sends the Store's files.
	target := &replica{store: s, cluster: to, open: ctx}
	fences, _ := fs.Glob(os.DirFS(s.fencesDir()), "*/*.fence") // The pattern is well formed.
	for _, path := range fences {
		if err := target.importFence(filepath.Join(s.fencesDir(), path)); err != nil {
			return fmt.Errorf("a fence: %w", err)
		}
	}
	var failures []error
	for _, name := range s.Names() {
		v := s.acquire(name)
		err := target.importSet(ctx, v)
		v.Release()
		switch {
		case err == nil:
			done(v.Info)
		case errors.Is(err, cluster.ErrUnavailable) || ctx.Err() != nil:
			return err
		default:
			failures = append(failures, fmt.Errorf("the set %q: %w", name, err))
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
	err := r.raiseFence(saved.Set, saved.Lock, saved.Fence)
	if errors.As(err, new(*StaleError)) {
		return nil // The cluster already has a higher one.
	}
	return err
}

func (r *replica) importSet(ctx context.Context, v *Version) error {
	if v.unreadable != nil {
		return v.unreadable
	}
	requireVacant := func(set *sharedSet) error {
		switch {
		case set.Record == nil:
			return nil
		case set.Tag == v.Tag:
			return cluster.Unchanged
		}
		return errors.New("the cluster has another of that name, which stays")
	}

	// The swap checks this again. To look first spares an upload that would be of no use.
	var known sharedSet
	if err := r.cluster.Get(setKey(v.Name)).Decode(&known); err != nil {
		return err
	}
	if known.Tag == v.Tag {
		return nil
	}
	if err := requireVacant(&known); err != nil {
		return err
	}

	// The upload notes each file's origin in the record, so it gets a copy.
	copied := v.record
	copied.Segments = append([]segment{}, v.Segments...)
	for _, file := range copied.seals() {
		if err := r.store.check(*file); err != nil {
			return err
		}
	}
	write := &replicaWrite{replica: r, draft: &draft{store: r.store, name: v.Name}}
	defer write.end()
	return write.swap(ctx, &copied, requireVacant)
}
