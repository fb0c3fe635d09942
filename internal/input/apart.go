package input

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/setmeet/setmeet/internal/records"
)

// A file is never its own copy. Were both sides to list it, a folder would seem to be
// backed up when it is not.

var errSameDirectory = errors.New("MINE and THEIRS are the same directory, so neither holds a copy of the other")

// KeepApart sees to it that two local directories list no file twice. If one lies
// inside the other, the outer one leaves it out.
func KeepApart(mine, theirs *Source) error {
	if !mine.IsDir() || !theirs.IsDir() {
		return nil
	}
	if os.SameFile(mine.info, theirs.info) {
		return theirs.blame(errSameDirectory)
	}
	mine.other = theirs.info
	theirs.other = mine.info
	return nil
}

// CountLinkedOnce follows KeepApart. It has a file that both directories reach by following
// links count for mine alone.
func CountLinkedOnce(ctx context.Context, mine, theirs *Source, format records.Format) (err error) {
	if !mine.IsDir() || !theirs.IsDir() || !format.Options().Follow {
		return nil
	}
	if mine.listed, err = mine.list(ctx, format); err != nil {
		return err
	}
	isMine := map[string]bool{}
	for _, f := range mine.listed {
		isMine[f.real] = true
	}
	listed, err := theirs.list(ctx, format)
	theirs.listed = slices.DeleteFunc(listed, func(f file) bool { return isMine[f.real] })
	return err
}

// identitySize is the length of a directory's identity, and originDepthMax how many an origin has.
const (
	identitySize   = 12
	originDepthMax = 40
)

// Origin tells where a directory lies, for CheckApart on the other side: the identities
// of the directory and of those around it. They are hashes, which only the same machine
// repeats. It is empty for a file, and where the system cannot tell.
func (s *Source) Origin() (origin []byte) {
	if !s.IsDir() {
		return nil
	}
	name := s.Name
	for range originDepthMax {
		info, err := os.Stat(name)
		if err != nil {
			break
		}
		identity := identityOf(info)
		if bytes.HasSuffix(origin, identity) { // The root is its own parent.
			break
		}
		origin = append(origin, identity...)
		name += string(filepath.Separator) + ".."
	}
	return origin
}

// CheckApart refuses a peer's directory that is this one, or lies inside it or around it,
// as it may where the other host is this machine.
func (s *Source) CheckApart(theirs []byte) error {
	mine := s.Origin()
	if len(mine) < identitySize || len(theirs) < identitySize {
		return nil
	}
	switch {
	case bytes.HasPrefix(theirs, mine[:identitySize]):
		return errSameDirectory
	case bytes.Contains(theirs, mine[:identitySize]) || bytes.Contains(mine, theirs[:identitySize]):
		return errors.New("that host is this machine, and one of the two directories is inside the other; give THEIRS as a local path")
	}
	return nil
}
