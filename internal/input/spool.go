package input

import (
	"fmt"
	"os"
)

// A Spool is a temporary file for data that must be read again.
type Spool struct {
	*os.File
	linked bool
}

// NewSpool creates one in TMPDIR. Where the system allows it the file has no
// name, so that even a killed process leaves nothing behind.
func NewSpool() (*Spool, error) {
	file, err := os.CreateTemp("", "setmeet-")
	if err != nil {
		return nil, spoolError(err)
	}
	return &Spool{file, os.Remove(file.Name()) != nil}, nil
}

func (s *Spool) Write(data []byte) (int, error) {
	n, err := s.File.Write(data)
	if err != nil {
		err = spoolError(err)
	}
	return n, err
}

// Close discards the data.
func (s *Spool) Close() error {
	err := s.File.Close()
	if s.linked {
		return os.Remove(s.Name())
	}
	return err
}

func spoolError(err error) error {
	return fmt.Errorf("cannot keep a temporary copy in %s: %w; set TMPDIR to another place", os.TempDir(), Cause(err))
}
