package input

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Replace puts what write writes in the place of a file, all at once, or else leaves the file
// as it was. The new one has the old one's mode and, where that is allowed, its owner. If the
// path is a link, the link stays and its target is replaced.
func Replace(path string, write func(io.Writer) error) error {
	blame := func(err error) error { return fmt.Errorf("cannot write %s: %w", path, Cause(err)) }
	target, err := endOfLinks(path)
	if err != nil {
		return blame(err)
	}
	old, err := os.Stat(target)
	mode := os.FileMode(0o666)
	if err == nil {
		mode = old.Mode().Perm()
	}
	partial := filepath.Join(filepath.Dir(target), ".setmeet-"+rand.Text())
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return blame(err)
	}
	defer os.Remove(partial)
	defer file.Close()
	if old != nil {
		copyOwner(file, old)
		_ = file.Chmod(mode) // This undoes the umask. Some file systems have no modes.
	}

	if err := write(file); err != nil {
		if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == partial {
			return blame(err)
		}
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return blame(err)
	}
	if err := os.Rename(partial, target); err != nil {
		return blame(err)
	}
	return nil
}

// endOfLinks returns the path that a link leads to. Unlike filepath.EvalSymlinks, it does not
// need a file to be there yet.
func endOfLinks(path string) (string, error) {
	const linksMax = 40
	for range linksMax {
		// Neither Dir nor Join would do here, since they clean link/.. away.
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(cmp.Or(folder, "."))
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // It is no link, and the caller's write reports anything worse.
		}
		path = target
		if !filepath.IsAbs(target) {
			path = folder + string(filepath.Separator) + target
		}
	}
	return "", errors.New("its links loop")
}
