package keys

import (
	"bytes"
	"encoding/hex"
	"io"
	"slices"

	"github.com/zeebo/blake3"

	"github.com/setmeet/setmeet/internal/failure"
)

// By is what identifies a file in a directory.
type By int

// A file's key is the BLAKE3 of its content in hex, its path, or both with two
// spaces between, as b3sum prints them.
const (
	ByContent By = iota + 1
	ByPath
	ByBoth
)

var byNames = []string{ByContent: "content", ByPath: "path", ByBoth: "both"}

func (b By) String() string { return byNames[b] }

func (b By) hasPath() bool { return b == ByPath || b == ByBoth }

// ParseBy returns the By of that name, or 0 if there is none.
func ParseBy(name string) By { return By(max(slices.Index(byNames, name), 0)) }

const hexSumSize = 64

// A FileHasher makes the keys of files, one after another.
type FileHasher struct {
	hasher *blake3.Hasher
	buffer []byte
}

// Key streams the content, which it needs unless files are ByPath. The path is
// relative, with forward slashes.
func (h *FileHasher) Key(r Rules, path string, content io.Reader) ([]byte, error) {
	m := Maker{Rules: r}
	if r.Files == ByPath {
		return m.fileKey(nil, []byte(path)), nil
	}
	if h.hasher == nil {
		h.hasher = blake3.New()
		h.buffer = make([]byte, 256<<10)
	}
	h.hasher.Reset()
	// The content is wrapped, or a file would copy itself through a small buffer of its own.
	if _, err := io.CopyBuffer(h.hasher, struct{ io.Reader }{content}, h.buffer); err != nil {
		return nil, err
	}
	sum := hex.AppendEncode(nil, h.hasher.Sum(nil))
	return m.fileKey(sum, []byte(path)), nil
}

// SumOf returns the content's hash, in hex, from the key of a file that is not ByPath.
func SumOf(key []byte) []byte { return key[:hexSumSize:hexSumSize] }

// SplitFileKey returns the parts of the key of a file ByBoth, or false if it is no such key.
func SplitFileKey(key []byte) (sum, path []byte, ok bool) {
	sum, path, ok = bytes.Cut(key, []byte("  "))
	return sum, path, ok && isSum(sum)
}

func isSum(text []byte) bool {
	return len(text) == hexSumSize && len(bytes.Trim(text, "0123456789abcdef")) == 0
}

// FileKey returns the key of a file whose content has that hash.
func (r Rules) FileKey(sum []byte, path string) []byte {
	m := Maker{Rules: r}
	return m.fileKey(sum, []byte(path))
}

func (m *Maker) fileKey(sum, path []byte) []byte {
	if m.Files == ByContent {
		return sum
	}
	// A name of only spaces stays as it is.
	if key := m.normalize(path); len(key) > 0 {
		path = key
	}
	if m.Files == ByPath {
		return path
	}
	return slices.Concat(sum, []byte("  "), path)
}

// listedFile reads a file's key back from a list of them.
func (m *Maker) listedFile(line []byte) (key []byte, ok bool, err error) {
	if len(line) == 0 {
		return nil, false, nil
	}
	if m.Files == ByPath {
		return m.fileKey(nil, line), true, nil
	}
	sum, path, hasPath := bytes.Cut(line, []byte("  "))
	if !isSum(sum) || hasPath != m.Files.hasPath() {
		return nil, false, failure.New(failure.BadKey, "%.100q is not the key of a file by %v", line, m.Files).
			Advise("give the directory itself")
	}
	return m.fileKey(sum, path), true, nil
}
