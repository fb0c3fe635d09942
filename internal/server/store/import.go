package store

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/setmeet/setmeet/internal/server/cluster"
)

// CopyTo gives a cluster this directory's sets, as they are, and their fences. It
// never replaces a set, and so can be run again. It calls done with each set.
func (s *Store) CopyTo(ctx context.Context, to *cluster.Cluster, done func(Info)) error {
	// It has no sets of its own: it only sends this directory's files.
	target := &Store{dir: s.dir, shared: to, open: ctx}
	fences, _ := fs.Glob(os.DirFS(s.fencesDir()), "*/*.fence") // the pattern is well formed
	for _, path := range fences {
		var r fenceRecord
		err := loadJSON(filepath.Join(s.fencesDir(), path), &r)
		if err == nil {
			err = target.Fence(r.Set, r.Lock, r.Fence)
		}
		if err != nil && !errors.As(err, new(*StaleError)) {
			return fmt.Errorf("a fence: %w", err)
		}
	}
	var failures []error
	for _, name := range s.Names() {
		v := s.current(name)
		err := target.adopt(ctx, v)
		switch v.Release(); {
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

func (s *Store) adopt(ctx context.Context, v *Version) error {
	if v.unreadable != nil {
		return v.unreadable
	}
	r := v.record
	r.Segments = append([]segment{}, r.Segments...)
	vacant := func(set *sharedSet) error {
		switch {
		case set.Record == nil:
			return nil
		case set.Tag == r.Tag:
			return cluster.Unchanged
		}
		return errors.New("the cluster has another of that name, which stays")
	}
	var known sharedSet
	if err := s.shared.Get(setKey(v.Name)).Decode(&known); err != nil || known.Tag == r.Tag {
		return err
	}
	if err := vacant(&known); err != nil {
		return err
	}
	for _, file := range r.seals() {
		if err := s.check(*file); err != nil {
			return err
		}
	}
	d := &draft{store: s, name: v.Name}
	defer d.endShared()
	return d.swap(ctx, &r, vacant)
}

// LockNames returns the locks that have a record.
func (s *Store) LockNames() (names []string, err error) {
	entries, err := os.ReadDir(filepath.Dir(s.lockPath("")))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		encoded, ours := strings.CutSuffix(entry.Name(), ".lock")
		if name, err := hex.DecodeString(encoded); ours && err == nil {
			names = append(names, string(name))
		}
	}
	return names, err
}
