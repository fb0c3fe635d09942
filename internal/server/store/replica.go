package store

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/setmeet/setmeet/internal/server/cluster"
)

// A replica is the backend of a server in a cluster. An entry of the cluster holds each
// set's record and fences, and the Store's directory holds only copies of the files.
type replica struct {
	store   *Store
	cluster *cluster.Cluster

	// open ends when the Store is closed.
	open       context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	// following guards followed, which has for each set the revision that the Store reflects.
	following sync.Mutex
	followed  map[string]uint64

	// catchingUp is held while the sets that unfollowed has named are being followed.
	catchingUp sync.Mutex
	unfollowed *cluster.Changes

	// fetching lets all who need a file share one download of it.
	fetching singleflight.Group
}

// setKind is the kind of the sets' entries.
const setKind = "sets"

func setKey(name string) string { return setKind + "." + stem(name) }

// A sharedSet is the value of a set's entry.
type sharedSet struct {
	// Record is nil if the set does not exist.
	Record json.RawMessage `json:"record,omitempty"`
	// Tag is the record's tag, which can be compared without parsing the record.
	Tag string `json:"tag,omitempty"`
	// Unsettled is true if the record has layers. To settle them changes the record, but not its tag.
	Unsettled bool `json:"unsettled,omitempty"`
	// Fences has the highest fence from each lock. They outlive the record.
	Fences map[string]uint64 `json:"fences,omitempty"`
	// Turn is the term of a replica whose write has been overtaken. Without it, a replica
	// that must first fetch each version would never catch up with the one that made it.
	Turn string `json:"turn,omitempty"`

	// Importing is true if an import has made the entry, and has yet to bring the record.
	Importing bool `json:"importing,omitempty"`
	// Imported is the tag of the version that an import has brought. It outlives the record.
	Imported string `json:"imported,omitempty"`
}

func (set *sharedSet) isEmpty() bool {
	return set.Record == nil && set.Fences == nil && set.Turn == "" && !set.Importing && set.Imported == ""
}

// isAt reports whether the entry holds a version. A nil version stands for no set.
func (set *sharedSet) isAt(v *Version) bool {
	if v == nil {
		return set.Record == nil
	}
	sameFiles := v.unreadable != nil || set.Unsettled != v.isSettled()
	return set.Tag == v.Tag && sameFiles
}

// OpenShared is Open for the sets of a cluster. It leaves the directory's own sets alone.
func OpenShared(dir string, keysMax int64, shared *cluster.Cluster) (*Store, error) {
	s, err := newStore(dir, "copies", keysMax)
	if err != nil {
		return nil, err
	}
	files, err := setFilesIn(s.dir)
	if err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	r := &replica{store: s, cluster: shared, followed: map[string]uint64{}, unfollowed: shared.Follow(setKind)}
	r.open, r.stop = context.WithCancel(context.Background())
	s.backend = r
	r.followAll()
	for _, file := range files {
		if s.files[file] == nil {
			s.removeUnneeded(file)
		}
	}
	r.background.Go(r.keepCopies)
	return s, nil
}

func (r *replica) close() {
	r.stop()
	r.background.Wait()
}

func (r *replica) refresh(name string) error {
	err := r.cluster.Sync()
	r.follow(name)
	return err
}

func (r *replica) refreshAll() error {
	if err := r.cluster.Sync(); err != nil {
		return err
	}
	r.followAll()
	return nil
}

// followAll calls follow for every set that has changed.
func (r *replica) followAll() {
	r.catchingUp.Lock()
	defer r.catchingUp.Unlock()
	for _, name := range setNames(r.unfollowed.Take()) {
		r.follow(name)
	}
}

// setNames returns the sets that some entries stand for.
func setNames(entries []string) (names []string) {
	for _, encoded := range entries {
		name, err := hex.DecodeString(encoded)
		if err == nil && CheckName(string(name)) == nil {
			names = append(names, string(name))
		}
	}
	return names
}

// follow makes the set's latest known entry current in the Store.
func (r *replica) follow(name string) {
	r.following.Lock()
	defer r.following.Unlock()
	key := setKey(name)
	entry := r.cluster.Get(key)
	if entry.Revision == r.followed[name] {
		return
	}
	r.followed[name] = entry.Revision

	s := r.store
	old := s.peek(name)

	var set sharedSet
	err := entry.Decode(&set)
	switch {
	case err != nil:
		s.install(record{Info: Info{Name: name}}, &UnreadableError{File: key, Reason: err.Error()})
	case set.Record == nil:
		s.uninstall(name)
	case set.isAt(old):
		return // Only a fence or the turn has changed.
	default:
		latest, unreadable := parseRecord(set.Record, key, name)
		for _, file := range latest.seals() {
			file.origin = &origin{key: key, parts: entry.Files[file.File]}
		}
		// An unreadable record needs these as well, so that a write can replace it.
		latest.Name = name
		latest.Tag = set.Tag
		s.install(latest, unreadable)
	}
	if old != nil {
		old.Release()
	}
}

// update changes a set's entry as cluster.Update does, and removes the entry if nothing is left in it.
func (r *replica) update(ctx context.Context, name string, change func(*sharedSet, *cluster.Entry) error) error {
	return r.cluster.Update(ctx, setKey(name), func(entry *cluster.Entry) error {
		var set sharedSet
		if err := entry.Decode(&set); err != nil {
			return err
		}
		if err := change(&set, entry); err != nil {
			return err
		}
		entry.Format = cluster.FirstFormat
		if set.Unsettled {
			entry.Format = cluster.LayeredFormat
		}
		if set.isEmpty() {
			entry.Value = nil
		} else {
			entry.Set(set)
		}
		return nil
	})
}

func (r *replica) raiseFence(name, lockName string, fence uint64) error {
	return r.update(r.open, name, func(set *sharedSet, _ *cluster.Entry) error {
		highest := set.Fences[lockName]
		if fence < highest {
			return &StaleError{Lock: lockName, Fence: fence, Highest: highest}
		}
		if fence == highest {
			return cluster.Unchanged
		}
		if set.Fences == nil {
			set.Fences = map[string]uint64{}
		}
		set.Fences[lockName] = fence
		return nil
	})
}
