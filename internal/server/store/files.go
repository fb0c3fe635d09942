package store

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// A heldFile is what the Store knows of a file that versions or drafts need. The Store's
// mutex guards it.
type heldFile struct {
	// holders counts those versions and drafts.
	holders int
	// sound is the stamp that the file had when it was written, or last passed its check.
	// Until then it is zero.
	sound stamp
	// ids is set once the file has been used as a set's ids.
	ids *idsFile
}

// A stamp is what the file system says of a file. It differs once the file has been touched,
// and is zero for a file that is missing.
type stamp struct{ size, changed int64 }

func (s *Store) path(file string) string { return filepath.Join(s.dir, file) }

// hold keeps files on the disk until drop is called for them.
func (s *Store) hold(files ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range files {
		if s.files[name] == nil {
			s.files[name] = &heldFile{}
		}
		s.files[name].holders++
	}
}

// drop undoes hold, and removes the files that nothing holds any longer, in their order. Once
// the Store is closed it removes none, because the current versions have then been released too.
func (s *Store) drop(files ...string) {
	for _, name := range files {
		s.mu.Lock()
		file := s.files[name]
		file.holders--
		unneeded := file.holders == 0
		if unneeded {
			delete(s.files, name)
		}
		closed := s.closed
		s.mu.Unlock()

		if unneeded && file.ids != nil {
			s.mappings.forget(file.ids)
		}
		if unneeded && !closed {
			s.removeUnneeded(name)
		}
	}
}

// removeUnneeded ignores a failure, because the next start tries again.
func (s *Store) removeUnneeded(file string) { _ = os.Remove(s.path(file)) }

// setFilesIn lists the files in a folder, less any that a Store would not have made for a set.
func setFilesIn(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		if _, ours := ownerOf(entry.Name()); ours {
			files = append(files, entry.Name())
		}
	}
	return files, nil
}

// noteSound records that a held file was whole while it had a stamp.
func (s *Store) noteSound(file string, at stamp) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files[file].sound = at
}

// isSound reports whether a held file is known to have been whole while it had a stamp.
func (s *Store) isSound(file string, at stamp) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return at != stamp{} && s.files[file].sound == at
}

// check reads a whole file. A bad sector is then an error, where through a map it would be a fault.
func (s *Store) check(want seal) error {
	file, err := s.openFile(want)
	if err != nil {
		return err
	}
	defer file.close()
	_, err = io.Copy(io.Discard, file)
	return err
}

// canMend reports whether err is damage to a file that is only a copy.
func (s *Store) canMend(file seal, err error) bool {
	return errors.As(err, new(*UnreadableError)) && s.backend.canFetch(file)
}

// checksMax is how many files of keys are checked at once.
const checksMax = 4

// checkTouched checks those of the segments that have not passed a check since they were last touched.
func (s *Store) checkTouched(segments []segment) error {
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(checksMax)
	for _, segment := range segments {
		now := stampOf(s.path(segment.File))
		if ctx.Err() != nil || s.isSound(segment.File, now) {
			continue
		}
		group.Go(func() error {
			_, err := s.readSegment(segment, nil)
			if err == nil {
				s.noteSound(segment.File, now)
			}
			return err
		})
	}
	return group.Wait()
}
