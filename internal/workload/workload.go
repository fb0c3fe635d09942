// Package workload makes the pairs of sets that tests and benchmarks intersect.
package workload

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
)

// A Workload is two sets by their sizes, or two of Debian's word lists.
type Workload struct {
	Name string
	// Mine and Theirs are the two sets' sizes, and Common is that of their intersection.
	Mine, Theirs, Common int
	// Lists names two word lists, as for WordList. Without them the keys are generated.
	Lists [2]string
	// KeyBytes is the size of a generated key, by default 32.
	KeyBytes int
}

// Named are the workloads that the published figures use.
var Named = []Workload{
	{Name: "disjoint", Mine: 1e5, Theirs: 1e5},
	{Name: "low", Mine: 1e5, Theirs: 1e5, Common: 1000},
	{Name: "half", Mine: 1e5, Theirs: 1e5, Common: 50_000},
	{Name: "high", Mine: 1e5, Theirs: 1e5, Common: 99_000},
	{Name: "near", Mine: 1e6, Theirs: 1e6, Common: 999_900},
	{Name: "drift", Mine: 1e6, Theirs: 1e6, Common: 995_000},
	{Name: "equal", Mine: 1e6, Theirs: 1e6, Common: 1e6},
	{Name: "lopsided", Mine: 1000, Theirs: 1e6, Common: 100},
	{Name: "subset", Mine: 1e5, Theirs: 101_000, Common: 1e5},
	{"us-uk", 104_334, 103_494, 101_668, [2]string{"american-english", "british-english"}, 0},
	{"en-de", 104_334, 356_010, 2274, [2]string{"american-english", "ngerman"}, 0},
}

// Available reports whether the workload's word lists are installed, if it needs any.
func (w Workload) Available() bool {
	return w.Lists[0] == "" || !slices.ContainsFunc(w.Lists[:], func(list string) bool {
		_, err := os.Stat(WordList(list))
		return err != nil
	})
}

// WordList returns the path of one of Debian's word lists. It is looked for in the directory
// that WORD_LISTS names, and otherwise where Debian installs it.
func WordList(name string) string {
	if dir := os.Getenv("WORD_LISTS"); dir != "" {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return filepath.Join("/usr/share/dict", name)
}

// Elements returns the two sets. Generated keys are random bytes, the same
// for the same seed, and the common ones come first.
func (w Workload) Elements(seed uint64) (mine, theirs [][]byte, err error) {
	if w.Lists[0] != "" {
		if mine, err = words(w.Lists[0]); err != nil {
			return nil, nil, err
		}
		theirs, err = words(w.Lists[1])
		return mine, theirs, err
	}
	var key [32]byte
	keySize := cmp.Or(w.KeyBytes, 32)
	binary.LittleEndian.PutUint64(key[:], seed)
	data := make([]byte, keySize*(w.Mine+w.Theirs-w.Common))
	_, _ = rand.NewChaCha8(key).Read(data) // never fails
	keys := make([][]byte, len(data)/keySize)
	for i := range keys {
		keys[i] = data[i*keySize:][:keySize:keySize]
	}
	return keys[:w.Mine:w.Mine], slices.Concat(keys[:w.Common], keys[w.Mine:]), nil
}

func words(list string) ([][]byte, error) {
	data, err := os.ReadFile(WordList(list))
	return bytes.Split(bytes.TrimSuffix(data, []byte("\n")), []byte("\n")), err
}
