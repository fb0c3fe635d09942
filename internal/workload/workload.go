// Package workload makes the pairs of sets that tests and benchmarks intersect.
package workload

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// A Workload is two sets by their sizes, or two of Debian's word lists.
type Workload struct {
	Name                 string
	Mine, Theirs, Common int
	Lists                [2]string // files in /usr/share/dict; else keys are generated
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
	{"us-uk", 104_334, 103_494, 101_668, [2]string{"american-english", "british-english"}},
	{"en-de", 104_334, 356_010, 2274, [2]string{"american-english", "ngerman"}},
}

const keySize = 32

// Elements returns the two sets. Generated keys are 32 random bytes, the same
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
	binary.LittleEndian.PutUint64(key[:], seed)
	data := make([]byte, keySize*(w.Mine+w.Theirs-w.Common))
	_, _ = rand.NewChaCha8(key).Read(data) // never fails
	keys := make([][]byte, len(data)/keySize)
	for i := range keys {
		keys[i] = data[i*keySize:][:keySize:keySize]
	}
	return keys[:w.Mine:w.Mine], append(keys[:w.Common:w.Common], keys[w.Mine:]...), nil
}

func words(list string) ([][]byte, error) {
	data, err := os.ReadFile(filepath.Join("/usr/share/dict", list))
	return bytes.Split(bytes.TrimSuffix(data, []byte("\n")), []byte("\n")), err
}
