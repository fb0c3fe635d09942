package workload

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
)

// IDs returns two sorted lists of random ids of which `common` are in both, for
// testing a code without hashing any elements.
func IDs(mine, theirs, common int, seed uint64) (a, b []ids.ID) {
	list := make([]ids.ID, mine+theirs-common)
	rng := rand.NewPCG(seed, 0)
	data := ids.Bytes(list)
	for i := 0; i < len(data); i += 8 {
		binary.LittleEndian.PutUint64(data[i:], rng.Uint64())
	}
	b = ids.Sort(slices.Concat(list[:common], list[mine:]))
	return ids.Sort(list[:mine:mine]), b
}
