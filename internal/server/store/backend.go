package store

import "context"

// A backend is where the sets' records and fences are kept. It is a directory for a server
// that is alone, and a replica for one in a cluster. Open and OpenShared choose it.
type backend interface {
	// refresh makes the Store know of every acknowledged write to a set, and refreshAll
	// does so for all sets.
	refresh(name string) error
	refreshAll() error

	// begin starts the backend's part of a write.
	begin(d *draft) transaction
	// raiseFence does the work of Store.Fence, for names that have been checked.
	raiseFence(set, lockName string, fence uint64) error

	// fetchMissing makes sure that the Store's directory has every file of a version.
	fetchMissing(v *Version) error
	// canFetch reports whether a file is only a copy, which fetch can replace.
	canFetch(file seal) bool
	fetch(file seal) error

	// close stops the backend's work in the background.
	close()
}

// A transaction is the backend's part of one write.
type transaction interface {
	// run calls attempt, and calls it again whenever another server has written the set first.
	run(ctx context.Context, attempt func() error) error
	// commit makes a record the set's current one, or deletes the set if the record is nil.
	// It is called from within an attempt.
	commit(ctx context.Context, r *record) error
	// end releases what the transaction holds, whether or not it has committed.
	end()
}
