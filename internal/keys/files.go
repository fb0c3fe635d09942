package keys

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/blake3"
)

// By is what identifies a file in a directory.
type By int

// A file's key is the BLAKE3 of its content in hex, its path, or both with two
// spaces between, as b3sum prints them.
const (
	ByContent By = iota + 1
	ByPath
	ByBoth
	// AnyWay is for a client that will adopt a stored set's.
	AnyWay
)

var byNames = []string{ByContent: "content", ByPath: "path", ByBoth: "both", AnyWay: ""}

func (b By) String() string { return byNames[b] }

func parseBy(name string) (By, error) {
	if index := slices.Index(byNames, name); index > 0 {
		return By(index), nil
	}
	return 0, fmt.Errorf("--by %s: want content, path or both", name)
}

const hexSum = 64

// A FileHasher makes the keys of files, one after another.
type FileHasher struct {
	hasher *blake3.Hasher
	buffer []byte
}

// Key streams the content, which it needs unless files are ByPath. The path is
// relative, with forward slashes.
func (h *FileHasher) Key(r Rules, path string, content io.Reader) (key []byte, err error) {
	if r.Files != ByPath {
		if h.hasher == nil {
			h.hasher, h.buffer = blake3.New(), make([]byte, 256<<10)
		}
		h.hasher.Reset()
		// Wrapped, or a file would copy itself through a small buffer of its own.
		if _, err := io.CopyBuffer(h.hasher, struct{ io.Reader }{content}, h.buffer); err != nil {
			return nil, err
		}
		key = hex.AppendEncode(nil, h.hasher.Sum(nil))
	}
	return r.withPath(key, []byte(path), new([]byte)), nil
}

func (r Rules) withPath(sum, path []byte, arena *[]byte) []byte {
	if r.Files == ByContent {
		return sum
	}
	if key, ok := r.key(path, isASCII(path), arena); ok { // a name of only spaces stays
		path = key
	}
	if r.Files == ByPath {
		return path
	}
	return slices.Concat(sum, []byte("  "), path)
}

// listedFile reads a file's key back from a list of them.
func (r Rules) listedFile(text []byte, arena *[]byte) (key []byte, ok bool, err error) {
	if len(text) == 0 {
		return nil, false, nil
	}
	sum, path, ok := []byte(nil), text, true
	if r.Files != ByPath {
		sum, path, ok = bytes.Cut(text, []byte("  "))
		ok = ok == (r.Files == ByBoth) && len(sum) == hexSum && len(bytes.Trim(sum, "0123456789abcdef")) == 0
	}
	if !ok {
		return nil, false, fmt.Errorf("%.100q is not the key of a file --by %v; give the directory itself", text, r.Files)
	}
	return r.withPath(sum, path, arena), true, nil
}
