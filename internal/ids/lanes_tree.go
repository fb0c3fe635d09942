//go:build (amd64 || arm64) && !purego

package ids

import (
	"encoding/binary"
	"slices"
)

// nodeSize is the length of a chaining value, which stands for a chunk or for a subtree of them.
const nodeSize = 32

// hashTrees is for the elements of more than one chunk, and skips the others. BLAKE3 joins
// the chunks in a binary tree. One element's tree is seldom wide enough to fill the lanes, so
// each level is hashed for all the elements together.
func hashTrees(dst []ID, elements [][]byte) {
	var trees []tree
	size := 0
	for i, element := range elements {
		switch {
		case len(element) > treeMax:
			dst[i] = Of(element)
		case len(element) > chunkSize:
			trees = append(trees, tree{id: &dst[i], element: element})
			size += leavesSize(element)
		}
	}
	nodes := make([]byte, size)
	for i := range trees {
		size := leavesSize(trees[i].element)
		trees[i].level = nodes[:size]
		nodes = nodes[size:]
	}
	hashLeaves(trees)
	for len(trees) > 0 {
		trees = hashParents(trees)
	}
}

// A tree is an element that is being hashed from its chunks up.
type tree struct {
	id      *ID
	element []byte
	level   []byte // the nodes of the highest level so far
}

func leavesSize(element []byte) int { return (len(element) + chunkSize - 1) / chunkSize * nodeSize }

func hashLeaves(trees []tree) {
	// A group takes as long as its longest piece, so the short chunks go together.
	var whole, short group
	for _, t := range trees {
		for at := 0; at < len(t.element); at += chunkSize {
			number := at / chunkSize
			chunk := piece{
				text:       t.element[at:min(at+chunkSize, len(t.element))],
				node:       t.level[number*nodeSize:],
				counter:    uint32(number),
				firstFlags: chunkStart,
				lastFlags:  chunkEnd,
			}
			if len(chunk.text) == chunkSize {
				whole.add(chunk)
			} else {
				short.add(chunk)
			}
		}
	}
	whole.flush()
	short.flush()
}

// hashParents raises each tree by a level, and returns those that have not reached their root.
// A parent overwrites a node that it, or an earlier parent, has read.
func hashParents(trees []tree) []tree {
	var parents group
	for _, t := range trees {
		flags := uint32(parent)
		if len(t.level) == 2*nodeSize {
			flags |= root
		}
		for pair := range len(t.level) / blockSize {
			parents.add(piece{text: t.level[pair*blockSize:][:blockSize], node: t.level[pair*nodeSize:], firstFlags: flags})
		}
	}
	parents.flush()
	for i := range trees {
		t := &trees[i]
		pairs := len(t.level) / blockSize
		// A last node without a sibling moves up as it is.
		t.level = append(t.level[:pairs*nodeSize], t.level[pairs*blockSize:]...)
		if len(t.level) == nodeSize {
			*t.id = ID(t.level)
		}
	}
	return slices.DeleteFunc(trees, func(t tree) bool { return len(t.level) == nodeSize })
}

// A piece is a chunk or a pair of nodes, and the place for its chaining value.
type piece struct {
	text, node            []byte
	counter               uint32
	firstFlags, lastFlags uint32 // for its first block and its last
}

// A group gathers pieces until it has one for each lane.
type group struct {
	pieces [laneCount]piece
	count  int
}

func (g *group) add(p piece) {
	g.pieces[g.count] = p
	g.count++
	if g.count == laneCount {
		g.flush()
	}
}

// flush hashes the pieces in step. A lane that has ended, or has no piece, works on in vain.
func (g *group) flush() {
	var (
		l     lanes
		s     step
		spare [laneCount][blockSize]byte
	)
	pieces := g.pieces[:g.count]
	g.count = 0
	for i := range laneCount {
		s.blocks[i] = &spare[i][0]
	}
	shortest, longest := chunkSize, 0
	for i := range pieces {
		s.counters[i] = pieces[i].counter
		shortest = min(shortest, len(pieces[i].text))
		longest = max(longest, len(pieces[i].text))
	}
	for at := 0; at < longest; at += blockSize {
		// In the middle of the pieces, the lengths and flags are those of the step before.
		if at > blockSize && at+blockSize < shortest {
			for i := range pieces {
				s.blocks[i] = &pieces[i].text[at]
			}
			compress(&l, &s)
			continue
		}
		for i := range pieces {
			rest := pieces[i].text[min(at, len(pieces[i].text)):]
			s.blocks[i] = loadable(rest, &spare[i])
			s.lengths[i] = uint32(min(len(rest), blockSize))
			s.flags[i] = pieces[i].flagsAt(at)
		}
		compress(&l, &s)
		for i := range pieces {
			if left := len(pieces[i].text) - at; 0 < left && left <= blockSize {
				l.save(pieces[i].node, i)
			}
		}
	}
}

func (p *piece) flagsAt(at int) (flags uint32) {
	if at == 0 {
		flags = p.firstFlags
	}
	if at+blockSize >= len(p.text) {
		flags |= p.lastFlags
	}
	return flags
}

// save writes a lane's chaining value.
func (l *lanes) save(node []byte, lane int) {
	for word := range l.chains {
		binary.LittleEndian.PutUint32(node[4*word:], l.chains[word][lane])
	}
}
