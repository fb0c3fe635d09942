package input

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/parallel"
)

// settlingTime is how old a file's times must be for its hash to be kept. A file that is written
// twice within one tick of its file system's clock keeps its times, and FAT's tick is this long.
const settlingTime = 2 * time.Second

// A stamp is what shows a change to a file without reading it. Programs can set the time of
// modification back, but not that of the last change.
type stamp struct {
	Size              int64
	Inode             uint64
	Modified, Changed int64 // in nanoseconds since 1970
}

// settledStamp returns the stamp of a file that is about to be read, or nil if it is too fresh
// to trust. Any later write then gives the file another stamp.
func settledStamp(name string) *stamp {
	limit := time.Now().Add(-settlingTime).UnixNano()
	found, err := stampOf(name)
	if err != nil || max(found.Modified, found.Changed) >= limit {
		return nil
	}
	return &found
}

// A cacheEntry is the hash that a file had, in hex, when it had that stamp.
type cacheEntry struct {
	Stamp stamp
	Sum   []byte
}

// A hashCache keeps the hashes of one directory's files between runs, in a file of its own.
type hashCache struct {
	name    string
	entries map[string]*cacheEntry // by relative path
}

// openCache reads the cache of a directory. One that is missing or damaged is empty.
func openCache(directory string) (*hashCache, error) {
	resolved, err := realPath(directory)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", directory, Cause(err))
	}
	home, err := os.UserCacheDir()
	if err != nil {
		return nil, fmt.Errorf("--cache has no place for its files: %w", err)
	}
	c := &hashCache{name: filepath.Join(home, "setmeet", "hashes-1", fmt.Sprintf("%x", ids.Of([]byte(resolved))))}
	// The names and hashes of a user's files are private.
	if err := os.MkdirAll(filepath.Dir(c.name), 0o700); err != nil {
		return nil, c.blame(err)
	}
	data, _ := os.ReadFile(c.name)
	const sumSize = 8
	if len(data) < sumSize || binary.LittleEndian.Uint64(data) != xxh3.Hash(data[sumSize:]) {
		return c, nil
	}
	if gob.NewDecoder(bytes.NewReader(data[sumSize:])).Decode(&c.entries) != nil {
		c.entries = nil
	}
	return c, nil
}

// recall gives their keys to the files whose stamps are as they were.
func (c *hashCache) recall(s *Source, rules keys.Rules, files []file) {
	parallel.Each(len(files), func(_ *struct{}, i int) {
		f := &files[i]
		entry := c.entries[f.path]
		if entry == nil || f.target != "" {
			return
		}
		now, err := stampOf(s.onDisk(f.path))
		if err == nil && now == entry.Stamp {
			f.key = rules.FileKey(entry.Sum, f.path)
			f.hashed = entry
		}
	})
}

// save keeps the files' hashes, and the earlier ones of the paths that this run may have passed over.
func (c *hashCache) save(files []file, mayRemain func(path string) bool) error {
	entries := make(map[string]*cacheEntry, len(files))
	for path, entry := range c.entries {
		if mayRemain(path) {
			entries[path] = entry
		}
	}
	hasNew := false
	for _, f := range files {
		if f.hashed != nil {
			entries[f.path] = f.hashed
			hasNew = hasNew || f.hashed != c.entries[f.path]
		}
	}
	if !hasNew && len(entries) == len(c.entries) {
		return nil
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(entries); err != nil {
		return err
	}
	if err := c.replace(encoded.Bytes()); err != nil {
		return c.blame(err)
	}
	return nil
}

// replace never shows half a file to another run. It need not wait for the disk, since the
// checksum tells a file that a crash has damaged.
func (c *hashCache) replace(encoded []byte) error {
	next, err := os.CreateTemp(filepath.Dir(c.name), "new-")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, sumErr := next.Write(binary.LittleEndian.AppendUint64(nil, xxh3.Hash(encoded)))
	_, err = next.Write(encoded)
	if err := errors.Join(sumErr, err, next.Close()); err != nil {
		return err
	}
	return os.Rename(next.Name(), c.name)
}

func (c *hashCache) blame(err error) error {
	return fmt.Errorf("--cache cannot write to %s: %w", filepath.Dir(c.name), Cause(err))
}
