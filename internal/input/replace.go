package input

import (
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
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		target = path // The file is new.
	}
	blame := func(err error) error { return fmt.Errorf("cannot write %s: %w", path, Cause(err)) }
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
