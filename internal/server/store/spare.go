package store

import (
	"crypto/rand"
	"encoding/json"
	"io"
	"os"
	"sync"

	"github.com/setmeet/setmeet/internal/oserror"
)

const (
	// spareSize is the room that is kept back, and spareStep how much of it is given up at a time.
	spareSize = 512 << 10
	spareStep = 32 << 10
)

// A spare is a file that keeps a little room on the disk. To delete a set under a lock first
// writes the lock's record and the fence, and that must work when the disk is full.
type spare struct {
	mu   sync.Mutex
	path string
}

// refill takes the room back, as far as there is some. Its bytes are random, so that a file
// system cannot pack them. It ignores failures, because the Store works without a spare.
func (s *spare) refill() {
	s.mu.Lock()
	defer s.mu.Unlock()
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil && info.Size() < spareSize {
		_, _ = io.CopyN(file, rand.Reader, spareSize-info.Size())
	}
}

// shrink gives up some of the room, and reports whether there was any.
func (s *spare) shrink() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := os.Stat(s.path)
	if err != nil || info.Size() == 0 {
		return false
	}
	return os.Truncate(s.path, max(info.Size()-spareStep, 0)) == nil
}

// saveJSON replaces a small file that even a full disk must take.
func (s *Store) saveJSON(path string, value any) error {
	text, _ := json.Marshal(value) // Plain fields cannot fail.
	for {
		err := replaceFile(path, text)
		if !oserror.DiskFull(err) || !s.spare.shrink() {
			return err
		}
	}
}
