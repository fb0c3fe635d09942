package coded

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
)

// fingerprint returns the hash of this side's table with the decoded cells flipped, and fills in the shards.
func (t *Table) fingerprint() ids.ID {
	type scratch struct {
		cells []uint64
		bytes []byte
	}
	slices.Sort(t.difference)
	parallel.Each(len(t.shards), func(room *scratch, i int) {
		lo, hi := part(t.Cells(), len(t.shards), i)
		first, _ := slices.BinarySearch(t.difference, lo)
		end, _ := slices.BinarySearch(t.difference, hi)
		room.cells = t.members.occupied(room.cells, lo, hi, t.Cells())
		listing := newListing(room.bytes, lo, t.shardCells(), len(room.cells)+end-first)
		t.flip(&t.shards[i], &listing, room.cells, t.difference[first:end])
		t.shards[i].occupied = listing.count
		t.shards[i].hash = ids.Of(listing.bytes[:listing.count*listing.size])
		room.bytes = listing.bytes
	})
	hashes := make([]ids.ID, len(t.shards))
	for i := range t.shards {
		hashes[i] = t.shards[i].hash
	}
	return ids.Of(ids.Bytes(hashes))
}

// shardCells returns the size of a shard. The last ones may have less, or nothing.
func (t *Table) shardCells() uint64 {
	_, size := part(t.Cells(), len(t.shards), 0)
	return size
}

// A listing is a shard's cells as they are hashed: counted from the shard's first, in as few bytes as any needs.
type listing struct {
	bytes       []byte
	origin      uint64
	size, count int
}

func newListing(room []byte, origin, cells uint64, most int) listing {
	size := (bits.Len64(cells) + 7) / 8
	// Each cell is stored as a whole word, which the next one overlaps.
	room = slices.Grow(room[:0], most*size+8)
	return listing{bytes: room[:cap(room)], origin: origin, size: size}
}

// add appends the first of some ascending cells, up to a bound, and returns the others.
func (l *listing) add(cells []uint64, bound uint64) []uint64 {
	rest := l.bytes[l.count*l.size:]
	origin, size := l.origin, l.size
	n := 0
	for ; n < len(cells) && cells[n] < bound; n++ {
		binary.LittleEndian.PutUint64(rest[n*size:], cells[n]-origin)
	}
	l.count += n
	return cells[n:]
}

// flip lists the cells that are in just one of two lists, and notes in the shard whose each difference is.
func (t *Table) flip(s *shard, l *listing, mine, difference []uint64) {
	for i, cell := range difference {
		mine = l.add(mine, cell)
		if len(mine) > 0 && mine[0] == cell {
			s.strangers = t.members.indexes(s.strangers, cell, t.Cells())
			mine = mine[1:]
		} else {
			s.missed = append(s.missed, uint64(l.count))
			l.add(difference[i:i+1], MaxCells)
		}
	}
	l.add(mine, MaxCells)
}

// WriteHash writes the hash that proves the table.
func (t *Table) WriteHash(w *wire.Writer) {
	t.hash = t.fingerprint()
	w.Bytes(t.hash[:])
}

// ReadHash reads the hash of the sender's table.
func (t *Table) ReadHash(r *wire.Reader) { copy(t.hash[:], r.Append(nil, ids.Size)) }

// Prove reports whether the decoded table is the sender's. Only then is it a filter, and
// passed are the members that lie in it. It may be called once.
func (t *Table) Prove() (passed Members, ok bool) {
	if t.fingerprint() != t.hash {
		return t.members, false
	}
	strangers := make([][]uint32, len(t.shards))
	for i := range t.shards {
		strangers[i] = t.shards[i].strangers
	}
	return t.members.without(strangers), true
}
