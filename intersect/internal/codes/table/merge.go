package table

import (
	"encoding/binary"
	"slices"
)

// merge sets a byte to 1 for each of my cells that the set has, and for each of the set's that is
// mine. Mine ascend and may repeat, and the set must end with MaxCells, which stops the search. It starts
// at a place in the set, and returns the place for my next cells.
//
// Which list moves on cannot be predicted, so there is no branch on that. Each step then waits
// for the one before, so two halves take their steps side by side.
func merge(mine, set []uint64, at int, found, hit *[partSize]byte) int {
	half := len(mine) / 2
	i, j := 0, at
	k := half
	l, _ := slices.BinarySearch(set, mine[half])
	for i < half && k < len(mine) {
		i, j = mergeStep(mine[i], set[j], i, j, found, hit)
		k, l = mergeStep(mine[k], set[l], k, l, found, hit)
	}
	for i < half {
		i, j = mergeStep(mine[i], set[j], i, j, found, hit)
	}
	for k < len(mine) {
		k, l = mergeStep(mine[k], set[l], k, l, found, hit)
	}
	return l
}

func mergeStep(mine, theirs uint64, i, j int, found, hit *[partSize]byte) (int, int) {
	same := byte(bit(mine == theirs))
	found[i&(partSize-1)] = same
	hit[j&(partSize-1)] |= same
	behind := bit(theirs < mine)
	return i + 1 - behind, j + behind
}

// appendFound appends the indexes of the bytes that are 1, counted from first.
func appendFound(indexes []uint32, found []byte, first int) []uint32 {
	n := len(indexes)
	indexes = slices.Grow(indexes, len(found))[:n+len(found)]
	for i, one := range found {
		indexes[n] = uint32(first + i)
		n += int(one)
	}
	return indexes[:n]
}

// packBits turns eight bytes of 0 or 1 into as many bits.
func packBits(ones []byte) uint64 {
	return binary.LittleEndian.Uint64(ones) * 0x0102040810204080 >> 56
}
