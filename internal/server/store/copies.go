package store

import (
	"cmp"
	"errors"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/setmeet/setmeet/internal/server/cluster"
)

// transfersMax is how many files of a version are on their way to or from the cluster at once.
const transfersMax = 4

// An origin is where a cluster keeps a file.
type origin struct {
	// key names the entry that lists the file.
	key   string
	parts cluster.File
}

// keepCopies fetches each new version before a client asks for it, and drops the old one.
func (r *replica) keepCopies() {
	unfetched := r.cluster.Follow(setKind)
	for {
		changed := r.cluster.Changed(setKind)
		r.followAll()
		for _, name := range setNames(unfetched.Take()) {
			if r.open.Err() == nil {
				r.prefetch(name)
			}
		}
		select {
		case <-changed:
		case <-r.open.Done():
			return
		}
	}
}

func (r *replica) prefetch(name string) {
	r.follow(name) // The sets before this one may have taken long.
	v := r.store.acquire(name)
	if v == nil {
		return
	}
	defer v.Release()
	if !v.fetched.Load() {
		_ = v.Check() // Whoever asks for the set is told of a failure.
	}
}

// fetchMissing gets every file at once, so that the version stays whole after the cluster has collected it.
func (r *replica) fetchMissing(v *Version) error {
	if v.fetched.Load() {
		return nil
	}
	group, ctx := errgroup.WithContext(r.open)
	group.SetLimit(transfersMax)
	for _, file := range v.seals() {
		_, err := os.Lstat(r.store.path(file.File))
		if err != nil && ctx.Err() == nil {
			group.Go(func() error { return r.fetch(*file) })
		}
	}
	err := cmp.Or(group.Wait(), r.open.Err())
	v.fetched.Store(err == nil)
	return err
}

// canFetch is false only for a file that a write has made and not yet uploaded.
func (*replica) canFetch(file seal) bool { return file.origin != nil }

func (r *replica) fetch(file seal) error {
	_, err, _ := r.fetching.Do(file.File, func() (any, error) { return nil, r.download(file) })
	return err
}

// download does not flush the copy, because it is checked before use and fetched again if need be.
func (r *replica) download(file seal) error {
	name, _ := ownerOf(file.File)
	partial, err := createNew(r.store.path(newFileName(name, "new")))
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	err = r.cluster.Download(r.open, file.origin.key, file.origin.parts, partial)
	if err := errors.Join(err, partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), r.store.path(file.File))
}
