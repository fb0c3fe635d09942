package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/parallel"
)

// A file is a record of a directory.
type file struct {
	path string // relative, with forward slashes
	key  []byte
}

// walk lists the regular files in order of their names. It follows no link.
func (s *Source) walk(ctx context.Context, dir string, files []file, measure bool) ([]file, error) {
	entries, err := os.ReadDir(s.onDisk(dir))
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, s.blameFile(dir, err)
	}
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name()); {
		case entry.IsDir():
			if files, err = s.walk(ctx, name, files, measure); err != nil {
				return nil, err
			}
		case entry.Type().IsRegular():
			if files = append(files, file{path: name}); !measure {
				continue
			}
			if info, err := entry.Info(); err == nil { // reading it reports any error
				s.Progress.Total.Add(info.Size())
			}
		}
	}
	return files, nil
}

// onDisk does not clean the root's name, which would change the meaning of link/..
func (s *Source) onDisk(name string) string {
	return s.Name + string(filepath.Separator) + filepath.FromSlash(name)
}

func (s *Source) blameFile(name string, err error) error {
	return fmt.Errorf("%q: %w", filepath.Join(s.Name, name), Cause(err))
}

// hashFiles returns every file with its key, or the first failure: a file that
// cannot be read is neither present nor absent.
func (s *Source) hashFiles(ctx context.Context, rules keys.Rules) ([]file, error) {
	files, err := s.walk(ctx, "", nil, s.Progress != nil && rules.Files != keys.ByPath)
	if err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	parallel.Each(len(files), func(hasher *keys.FileHasher, i int) {
		if f := &files[i]; ctx.Err() == nil {
			if err := s.hashFile(ctx, hasher, rules, f); err != nil {
				fail(s.blameFile(f.path, err))
			}
		}
	})
	return files, context.Cause(ctx)
}

func (s *Source) hashFile(ctx context.Context, hasher *keys.FileHasher, rules keys.Rules, f *file) (err error) {
	if rules.Files == keys.ByPath {
		f.key, err = hasher.Key(rules, f.path, nil)
		return err
	}
	content, err := os.Open(s.onDisk(f.path))
	if err != nil {
		return err
	}
	defer content.Close()
	before, err := content.Stat()
	if err != nil {
		return err
	}
	if f.key, err = hasher.Key(rules, f.path, watched{ctx, content, s.Progress}); err != nil {
		return err
	}
	after, err := content.Stat()
	if err == nil && (after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime())) {
		err = errors.New("the file changed while it was being read")
	}
	return err
}

// scanFiles is Scan for a directory.
func scanFiles(files []file, end byte, work func(*keys.Batch), drain func(*keys.Batch) error) error {
	var b keys.Batch
	for first := 0; first < len(files); first += 4096 {
		b.Number, b.Records, b.Keys = first/4096, b.Records[:0], b.Keys[:0]
		for _, f := range files[first:min(first+4096, len(files))] {
			b.Records, b.Keys = append(b.Records, append([]byte(f.path), end)), append(b.Keys, f.key)
		}
		work(&b)
		if err := drain(&b); err != nil {
			return err
		}
	}
	return nil
}
