// Package coded sends Kurtz and Manber's table in bytes that grow with the difference between
// two sets, and not with the sets.
//
// The table is the cells that a side's ids occupy. Its sender codes it, as BCH syndromes or as an
// invertible table. The receiver adds the code of its own table, which cancels the cells that both
// have, and decodes the rest. It then holds the sender's whole table.
//
// A code may decode wrongly, so a table drops nothing until it matches its sender's hash.
//
// Cells follow the order of the ids. So a run of cells is a run of ids, and no table is ever held whole.
package coded

import (
	"sync"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
)

// MaxCells bounds a table's size.
const MaxCells = 1 << 62

// shardKeys is about how many ids are worked on at a time.
const shardKeys = 1 << 13

// A Table is one side's state in the exchange of a table, under either code.
type Table struct {
	members    Members
	groups     int
	groupCells uint64
	// shards are equal runs of cells. They follow the sender's count, so both sides have the same.
	shards []shard

	hash       ids.ID   // the sender's
	difference []uint64 // on the receiver's side, the cells decoded so far
}

// A shard is what is known of a part of the sender's table, once it has been hashed.
type shard struct {
	hash     ids.ID
	occupied int
	// Only on the receiver's side:
	missed    []uint64 // the ranks, within the shard, of the cells that only the sender occupies
	strangers []uint32 // the indexes of the ids in the cells that only the receiver occupies
}

func newTable(members Members, senderCount, groups int, groupCells uint64) Table {
	return Table{members: members, groups: groups, groupCells: groupCells, shards: make([]shard, 1+senderCount/shardKeys)}
}

// Groups returns the number of groups, which are coded apart.
func (t *Table) Groups() int { return t.groups }

// Cells returns the table's size.
func (t *Table) Cells() uint64 { return uint64(t.groups) * t.groupCells }

// Found returns how many differing cells have been decoded.
func (t *Table) Found() int { return len(t.difference) }

// part returns the bounds of one of several equal runs that make up so many cells.
func part(cells uint64, parts, i int) (lo, hi uint64) {
	size := (cells + uint64(parts) - 1) / uint64(parts)
	return min(uint64(i)*size, cells), min(uint64(i+1)*size, cells)
}

// sumGroups returns a code of the given size for each of n groups. A code is the XOR of those of
// the group's parts, so that even a single group is summed on every core.
func sumGroups[T uint32 | uint64](t *Table, n, size int, group func(i int) uint64, add func(code []T, cells []uint64, origin uint64)) []T {
	type scratch struct {
		cells []uint64
		code  []T
	}
	codes := make([]T, n*size)
	parts := 1 + t.members.Len()/t.groups/max(shardKeys, 2*size)
	var mutex sync.Mutex
	parallel.Each(n*parts, func(s *scratch, job int) {
		origin := group(job/parts) * t.groupCells
		lo, hi := part(t.groupCells, parts, job%parts)
		s.cells = t.members.occupied(s.cells, origin+lo, origin+hi, t.Cells())
		s.code = append(s.code[:0], make([]T, size)...)
		add(s.code, s.cells, origin)

		mutex.Lock()
		defer mutex.Unlock()
		code := codes[job/parts*size:]
		for i, word := range s.code {
			code[i] ^= word
		}
	})
	return codes
}
