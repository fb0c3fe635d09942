package store

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"sync"

	"github.com/edsrzf/mmap-go"

	"github.com/setmeet/setmeet/intersect"
)

// A Version is a set as one write left it. Until Release it stays whole,
// whatever becomes of the set.
type Version struct {
	record
	store      *Store
	unreadable error // why the record has only a name
	users      int   // under store.mu; being current counts as one

	mu      sync.Mutex
	checked fs.FileInfo // the ids file, as it was when that gave set or damage
	set     *intersect.Set
	damage  error
	maps    []mmap.MMap
}

// Set returns the prepared set, mapped from its file. That is checked on first
// use, and again only if it has been touched.
func (v *Version) Set() (*intersect.Set, error) {
	if v.unreadable != nil {
		return nil, v.unreadable
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	now, _ := os.Stat(v.store.path(v.IDs.File)) // opening it reports any error
	if !os.SameFile(now, v.checked) || now.Size() != v.checked.Size() || !now.ModTime().Equal(v.checked.ModTime()) {
		v.set, v.damage = v.load()
		if v.checked = now; v.damage != nil && !errors.As(v.damage, new(*UnreadableError)) {
			v.checked = nil // such a failure may pass
		}
	}
	return v.set, v.damage
}

func (v *Version) load() (*intersect.Set, error) {
	file, err := openSealed(v.store.path(v.IDs.File), &v.IDs)
	if err != nil {
		return nil, err
	}
	defer file.close()
	// Reading, where a bad sector is an error; through the map it would be a crash.
	if _, err := io.Copy(io.Discard, file); err != nil {
		return nil, err
	}
	mapped, err := mmap.Map(file.file, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	v.maps = append(v.maps, mapped) // a session may still be using an earlier one
	set, err := intersect.LoadSet(mapped[headerSize:][:file.size])
	if err != nil {
		return nil, &UnreadableError{v.IDs.File, "cannot be read: " + err.Error()}
	}
	return set, nil
}

// Keys yields the keys in the order they were added, in a buffer that is then reused.
func (v *Version) Keys() iter.Seq2[[]byte, error] { return v.store.keysOf(v.Segments...) }

// Repeats reports whether Keys yields any key twice.
func (v *Version) Repeats() bool { return countKeys(v.Segments) > int64(v.Count) }

// Err reports why the set's record cannot be read. Then Info has only the name.
func (v *Version) Err() error { return v.unreadable }

// Release ends the use of the version and of its Set.
func (v *Version) Release() {
	v.store.mu.Lock()
	v.users--
	last := v.users == 0
	v.store.mu.Unlock()
	if last {
		for _, mapped := range v.maps {
			_ = mapped.Unmap() // fails only for what is not mapped
		}
		v.store.drop(v.files())
	}
}
