package input

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/records"
)

// A file is a record of a directory.
type file struct {
	path string // relative, with forward slashes
	// target is the content of a link that is not followed. It is empty for any other file.
	target string
	// real is the file's absolute path without links, if links are followed.
	real string
	key  []byte
	// hashed is what the cache may keep of the file, if anything.
	hashed *cacheEntry
}

// A walker lists a directory's files in the order of their names.
type walker struct {
	ctx     context.Context
	source  *Source
	format  records.Format
	follow  bool
	parents []fs.FileInfo // the directories that it is in, to tell a loop of links
	files   []file
}

func (s *Source) list(ctx context.Context, format records.Format) ([]file, error) {
	if s.listed != nil {
		return s.listed, nil
	}
	w := walker{ctx: ctx, source: s, format: format, follow: format.Options().Follow, files: []file{}}
	root, err := w.resolve("")
	if err == nil {
		err = w.enter(root, s.info)
	}
	return w.files, err
}

func (w *walker) enter(dir file, info fs.FileInfo) error {
	if slices.ContainsFunc(w.parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return w.source.blameFile(dir.path, badLink("it leads back to a directory that holds it"))
	}
	entries, err := os.ReadDir(w.source.onDisk(dir.path))
	if err != nil {
		return w.source.blameFile(dir.path, err)
	}
	w.parents = append(w.parents, info)
	for _, entry := range entries {
		if err := context.Cause(w.ctx); err != nil {
			return err
		}
		found := file{path: path.Join(dir.path, entry.Name())}
		if w.follow {
			found.real = filepath.Join(dir.real, entry.Name())
		}
		if err := w.visit(found, entry); err != nil {
			return err
		}
	}
	w.parents = w.parents[:len(w.parents)-1]
	return nil
}

func (w *walker) visit(found file, entry fs.DirEntry) error {
	mode := entry.Type()
	if w.format.ExcludesEntry(found.path, mode.IsDir()) {
		return nil
	}
	if mode.IsDir() {
		info, err := entry.Info()
		if err != nil {
			return w.source.blameFile(found.path, err)
		}
		if w.source.other != nil && os.SameFile(w.source.other, info) {
			return nil
		}
		return w.enter(found, info)
	}
	// On Windows, Go reports a junction as irregular. So it does a cloud placeholder,
	// which has no target and is read like any file.
	if mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		target, err := os.Readlink(w.source.onDisk(found.path))
		switch {
		case err == nil && w.follow:
			return w.followLink(found.path)
		case err == nil:
			found.target = filepath.ToSlash(target)
		case mode&fs.ModeSymlink != 0:
			return w.source.blameFile(found.path, err)
		}
	}
	w.add(found, mode)
	return nil
}

// add leaves out pipes, sockets and devices, which have no content to compare.
func (w *walker) add(found file, mode fs.FileMode) {
	if mode&(fs.ModeNamedPipe|fs.ModeSocket|fs.ModeDevice) == 0 {
		w.files = append(w.files, found)
	}
}

func (w *walker) followLink(name string) error {
	info, err := os.Stat(w.source.onDisk(name))
	if err != nil {
		return w.source.blameFile(name, badLink("the link cannot be followed: "+Cause(err).Error()))
	}
	if info.IsDir() && w.format.ExcludesEntry(name, true) {
		return nil
	}
	found, err := w.resolve(name)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return w.enter(found, info)
	}
	w.add(found, info.Mode())
	return nil
}

func badLink(cause string) error {
	return failure.New(failure.BadLink, "%s", cause).Advise("without {follow}, a link is a record")
}

// resolve returns a file with its real path, if links are followed.
func (w *walker) resolve(name string) (file, error) {
	found := file{path: name}
	if !w.follow {
		return found, nil
	}
	var err error
	found.real, err = realPath(w.source.onDisk(name))
	if err != nil {
		return found, w.source.blameFile(name, err)
	}
	return found, nil
}

// realPath returns an absolute path that has no links. Abs alone would clean link/.. away, and
// the working directory may hold links too.
func realPath(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil || filepath.IsAbs(resolved) {
		return resolved, err
	}
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(here + string(filepath.Separator) + resolved)
}

// onDisk does not clean the root's name, which would change the meaning of link/..
func (s *Source) onDisk(name string) string {
	return s.Name + string(filepath.Separator) + filepath.FromSlash(name)
}

func (s *Source) blameFile(name string, err error) error {
	return fmt.Errorf("%q: %w", filepath.Join(s.Name, name), Cause(err))
}
