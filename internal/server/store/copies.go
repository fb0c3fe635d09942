package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/intersect"
)

// An origin is where a cluster keeps a file.
type origin struct {
	key   string
	parts cluster.File
}

// keepCopies fetches each new version before a client asks for it, and drops the old.
func (s *Store) keepCopies() {
	for {
		changed := s.followAll()
		for _, name := range s.Names() {
			s.follow(name) // the sets before it may have taken long
			if v := s.current(name); v != nil {
				if !v.fetched.Load() { // whoever asks for it is told of a failure
					_ = v.Use(func(*intersect.Set, func() error) error { return nil })
				}
				v.Release()
			}
		}
		select {
		case <-changed:
		case <-s.open.Done():
			return
		}
	}
}

// fetchMissing gets every file, so that the version stays whole once the cluster
// has collected it.
func (v *Version) fetchMissing() error {
	if v.store.shared == nil || v.fetched.Load() {
		return nil
	}
	group, going := errgroup.WithContext(v.store.open)
	group.SetLimit(transfers)
	for _, file := range v.seals() {
		if _, err := os.Lstat(v.store.path(file.File)); err != nil && going.Err() == nil {
			group.Go(func() error { return v.store.fetch(*file) })
		}
	}
	failed := cmp.Or(group.Wait(), v.store.open.Err())
	v.fetched.Store(failed == nil)
	return failed
}

// canMend reports whether err is damage to what is only a copy.
func canMend(file seal, err error) bool {
	return file.origin != nil && errors.As(err, new(*UnreadableError))
}

// fetch does not flush the copy: it is checked before use, and fetched again if need be.
func (s *Store) fetch(file seal) error {
	_, err, _ := s.fetching.Do(file.File, func() (any, error) {
		name, _ := ownerOf(file.File)
		draft, err := os.OpenFile(s.path(stem(name)+"."+rand.Text()+".new"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return nil, err
		}
		defer os.Remove(draft.Name())
		if err := errors.Join(s.shared.Download(s.open, file.origin.key, file.origin.parts, draft), draft.Close()); err != nil {
			return nil, err
		}
		return nil, os.Rename(draft.Name(), s.path(file.File))
	})
	return err
}
