package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/internal/parallel"
)

// A mark is a file which says that a set has no record on purpose: it is being created, or has
// been deleted. Only then are the set's files known to be of no value.
const markExtension = "mark"

// load reads the records, and deals with the files that none of them lists.
func (d *directory) load() error {
	s := d.store
	files, err := setFilesIn(s.dir)
	if err != nil {
		return err
	}
	filesBySet := map[string][]string{}
	var recorded []string
	for _, file := range files {
		name, _ := ownerOf(file)
		if file == recordFile(name) {
			recorded = append(recorded, name)
		} else {
			filesBySet[name] = append(filesBySet[name], file)
		}
	}

	records := make([]record, len(recorded))
	unreadable := make([]error, len(recorded))
	parallel.Each(len(recorded), func(_ *struct{}, i int) {
		records[i], unreadable[i] = readRecord(s.path(recordFile(recorded[i])), recorded[i])
		records[i].Name = recorded[i]
	})
	for i, r := range records {
		s.install(r, unreadable[i])
		d.tidySet(s.peek(r.Name), filesBySet[r.Name])
		delete(filesBySet, r.Name)
	}
	for _, files := range filesBySet {
		d.dispose(files, slices.ContainsFunc(files, isMark))
	}
	return nil
}

func isMark(file string) bool { return strings.HasSuffix(file, "."+markExtension) }

// tidySet deals with the files that are there for a set that has a record.
func (d *directory) tidySet(v *Version, files []string) {
	if v.unreadable != nil {
		// The record may list any of them, so they stay until the set is replaced.
		for _, file := range files {
			v.keepFile(file)
		}
		return
	}
	whole := true
	for _, listed := range v.files() {
		if _, present := slices.BinarySearch(files, listed); !present {
			// The record may have been restored after its files were put aside.
			err := os.Rename(filepath.Join(d.store.asideDir(), listed), d.store.path(listed))
			whole = whole && err == nil
		}
	}
	unlisted := slices.DeleteFunc(files, func(file string) bool { return d.store.files[file] != nil })
	// A record that lacks files may be an old one, and the unlisted files all that is left of the set.
	d.dispose(unlisted, whole)
}

// dispose removes files that no record lists if an interrupted write must have left them, and
// otherwise puts them aside. A file that it cannot move stays, for the next start to try again.
func (d *directory) dispose(files []string, leftByWrite bool) {
	s := d.store
	var marks []string
	for _, file := range files {
		switch {
		case isMark(file):
			marks = append(marks, file)
		case leftByWrite || strings.HasSuffix(file, ".new"):
			s.removeUnneeded(file)
		default:
			_ = makeDir(s.asideDir()) // The rename repeats any error.
			if os.Rename(s.path(file), filepath.Join(s.asideDir(), file)) != nil {
				s.stuckAside = append(s.stuckAside, file)
			}
		}
	}
	// The marks go last, so that a crash during this leaves the other files marked.
	for _, mark := range marks {
		s.removeUnneeded(mark)
	}
}

func (s *Store) asideDir() string { return filepath.Join(s.root, "aside") }

// Aside returns the sets that have files which no record accounts for, as after a partial
// restore, and the folder that keeps those files.
func (s *Store) Aside() (sets []string, dir string, err error) {
	files, err := setFilesIn(s.asideDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	}
	for _, file := range append(files, s.stuckAside...) {
		name, _ := ownerOf(file)
		sets = append(sets, name)
	}
	slices.Sort(sets)
	return slices.Compact(sets), s.asideDir(), nil
}
