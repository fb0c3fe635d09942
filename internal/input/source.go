// Package input reads users' files and pipes. Only ids stay in memory: whatever
// needs the records themselves reads them a second time.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/setmeet/setmeet/internal/records"
)

// ErrChanged is wrapped by the error for a file that is no longer as it was read.
var ErrChanged = errors.New("the file changed after it was first read")

// A Source is a file, a pipe or a directory.
type Source struct {
	Name     string    // for messages
	Progress *Progress // may be nil

	info fs.FileInfo // The first read replaces it.
	file *os.File
	// isDir never changes, so it may be asked for while the source is being read.
	isDir bool

	// After the first read, the same bytes are in content.
	content *io.SectionReader
	spool   *Spool
	// converted has the CSV from each load of a table that is not text.
	converted []*Converted

	// KeepApart and CountLinkedOnce set these for a directory.
	other  fs.FileInfo // the other side's, which is no part of this one
	listed []file      // or nil if it has yet to be walked
}

// Find returns the source at path. It is not opened yet, since a named pipe
// would wait for its writer.
func Find(path string) (*Source, error) {
	info, err := os.Stat(path)
	return newSource(&Source{Name: path, info: info}, err)
}

// Stdin returns standard input as a source.
func Stdin() (*Source, error) {
	info, err := os.Stdin.Stat()
	return newSource(&Source{Name: "standard input", info: info, file: os.Stdin}, err)
}

func newSource(s *Source, err error) (*Source, error) {
	if err == nil && s.info.IsDir() && s.file != nil {
		err = errors.New("is a directory; give its name instead")
	}
	if err != nil {
		return nil, s.blame(err)
	}
	s.isDir = s.info.IsDir()
	return s, nil
}

// IsDir reports whether the records are files.
func (s *Source) IsDir() bool { return s.isDir }

// IsFile reports whether the source is a plain file, which can be loaded more than once.
// Files in /proc and /sys are regular but misstate their size, as 0 or one page.
func (s *Source) IsFile() bool {
	return s.info.Mode().IsRegular() && s.info.Size() != 0 && s.info.Size() != int64(os.Getpagesize())
}

// Columns returns the likely header of a table in a plain file, or nothing.
func (s *Source) Columns() []string {
	defer s.Close()
	if !s.info.Mode().IsRegular() {
		return nil
	}
	content, err := s.Whole()
	if err != nil {
		return nil
	}
	text, err := decode(content, "")
	if err != nil {
		return nil
	}
	preview, err := records.Options{}.Preview(s.Name, text, 1)
	if err != nil || len(preview.Rows) == 0 {
		return nil
	}
	return preview.Rows[0]
}

// Is reports whether the source is the file at path.
func (s *Source) Is(path string) bool {
	info, err := os.Stat(path)
	return err == nil && s.info.Mode().IsRegular() && os.SameFile(s.info, info)
}

// Races reports whether reading one of the two would take data from the other.
func (s *Source) Races(other *Source) bool {
	return s.file != nil && s.file == other.file ||
		s.info.Mode()&fs.ModeNamedPipe != 0 && os.SameFile(s.info, other.info)
}

// first returns the data for the first read. With keep, there can be more reads.
func (s *Source) first(keep bool) (r io.Reader, err error) {
	if s.file == nil {
		if s.file, err = os.Open(s.Name); err != nil {
			return nil, err
		}
	}
	if s.info, err = s.file.Stat(); err != nil {
		return nil, err
	}
	if s.IsFile() {
		start, err := s.file.Seek(0, io.SeekCurrent)
		s.content = io.NewSectionReader(s.file, start, max(s.info.Size()-start, 0))
		return s.reader(), err
	}
	if !keep {
		return s.file, nil
	}
	if s.spool, err = NewSpool(); err != nil {
		return nil, err
	}
	s.content = io.NewSectionReader(s.spool, 0, 1<<62)
	return io.TeeReader(s.file, s.spool), nil
}

// Whole returns the source's bytes, unpacked, to be read without a pause: a pipe is first
// read to its end. The reader fails, in place of ending, if the file has changed.
func (s *Source) Whole() (io.Reader, error) {
	data, err := s.first(true)
	if err == nil && !s.inPlace() {
		_, err = io.Copy(io.Discard, data)
	}
	if err == nil {
		data, err = unpack(s.reader(), s.Name)
	}
	if err != nil {
		return nil, s.blame(err)
	}
	return wholeReader{s, data}, nil
}

// A wholeReader names its source in its errors, and ends only if that has not changed.
type wholeReader struct {
	source *Source
	data   io.Reader
}

func (w wholeReader) Read(p []byte) (int, error) {
	n, err := w.data.Read(p)
	if err == io.EOF { //nolint:errorlint // A reader's end is never wrapped.
		err = cmp.Or(w.source.checkUnchanged(), io.EOF)
	}
	if err == nil || err == io.EOF { //nolint:errorlint // A reader's end is never wrapped.
		return n, err
	}
	return n, w.source.blame(err)
}

// reader reads the content from its start. Many may do so at once.
func (s *Source) reader() io.Reader {
	if s.IsDir() {
		return nil
	}
	return io.NewSectionReader(s.content, 0, s.content.Size())
}

// inPlace reports whether the content is the user's own file, which may change.
func (s *Source) inPlace() bool { return s.content != nil && s.spool == nil }

func (s *Source) checkUnchanged() error {
	if !s.inPlace() {
		return nil
	}
	now, err := s.file.Stat()
	if err == nil && (now.Size() != s.info.Size() || !now.ModTime().Equal(s.info.ModTime())) {
		return ErrChanged
	}
	return err
}

// Close releases the file and any copy of it.
func (s *Source) Close() {
	if s.spool != nil {
		_ = s.spool.Close()
	}
	for _, converted := range s.converted {
		_ = converted.Close()
	}
	_ = s.file.Close() // only read, or never opened
}

func (s *Source) blame(err error) error { return fmt.Errorf("%s: %w", s.Name, Cause(err)) }

// Cause strips the system call and the path from a file's error.
func Cause(err error) error {
	if failure, ok := err.(*fs.PathError); ok { //nolint:errorlint // a wrapper's words must stay
		return failure.Err
	}
	return err
}

// Format checks the options against the source.
func (s *Source) Format(options records.Options, theirs bool) (records.Format, error) {
	format, err := options.Format(records.Input{Name: s.Name, Directory: s.IsDir(), Theirs: theirs})
	if err = cmp.Or(err, CheckEncoding(options.Encoding)); err != nil {
		return format, s.blame(err)
	}
	return format, nil
}
