//go:build (amd64 || arm64 || (wasm && kernels)) && !purego

package ids

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/blake3"
)

// nodeSize is the length of a chaining value, which stands for a chunk or for a subtree of them.
const nodeSize = 32

// hashTrees is for the elements of more than one chunk, and skips the others.
func hashTrees(dst []ID, elements [][]byte) {
	var f forest
	for i, element := range elements {
		if len(element) > chunkSize {
			f.add(dst[i][:], element)
		}
	}
	f.flush()
}

// sumEach sets dst[i] to the whole hash of texts[i].
func sumEach(dst []sum, texts [][]byte) {
	var f forest
	for i, text := range texts {
		if len(text) > chunkSize && len(kernels) > 0 {
			f.add(dst[i][:], text)
		} else {
			dst[i] = blake3.Sum256(text)
		}
	}
	f.flush()
}

// A forest gathers texts of more than one chunk. BLAKE3 joins the chunks in a binary tree. One
// tree is seldom wide enough to fill the lanes, so each level is hashed for many trees together.
type forest struct {
	trees []tree
	size  int    // of all their leaves
	nodes []byte // room for those
}

// A tree is a text that is being hashed from its chunks up.
type tree struct {
	hash  []byte // takes as much of the result as it has room for
	text  []byte
	level []byte // the nodes of the highest level so far
}

func leavesSize(text []byte) int { return (len(text) + chunkSize - 1) / chunkSize * nodeSize }

func (f *forest) add(hash, text []byte) {
	// So many leaves keep the lanes full, and stay in the cache.
	const enough = 256 * nodeSize
	if len(text) > treeMax {
		whole := blake3.Sum256(text)
		copy(hash, whole[:])
		return
	}
	f.trees = append(f.trees, tree{hash: hash, text: text})
	f.size += leavesSize(text)
	if f.size >= enough && len(f.trees) >= laneCount {
		f.flush()
	}
}

func (f *forest) flush() {
	f.nodes = slices.Grow(f.nodes[:0], f.size)
	nodes := f.nodes[:f.size]
	f.size = 0
	for i := range f.trees {
		size := leavesSize(f.trees[i].text)
		f.trees[i].level = nodes[:size]
		nodes = nodes[size:]
	}
	hashLeaves(f.trees)
	for len(f.trees) > 0 {
		f.trees = hashParents(f.trees)
	}
}

func hashLeaves(trees []tree) {
	var whole chunkQueue
	var short shortChunks
	for _, t := range trees {
		number := 0
		for chunk := range slices.Chunk(t.text, chunkSize) {
			node := (*[nodeSize]byte)(t.level[number*nodeSize:])
			if len(chunk) == chunkSize {
				whole.add(chunk, number, node)
			} else {
				short.add(chunk, number, node)
			}
			number++
		}
	}
	whole.flush()
	short.flush()
}

// hashParents raises each tree by a level, and returns those that have not reached their root.
// A parent overwrites a node that it, or an earlier parent, has read.
func hashParents(trees []tree) []tree {
	var l lanes
	var g group
	hash := func() {
		g.fillUp()
		compress(&l, &g.step)
		g.save(&l)
	}
	for _, t := range trees {
		flags := uint32(parent)
		if len(t.level) == 2*nodeSize {
			flags |= root
		}
		for pair := range len(t.level) / blockSize {
			g.lengths[g.count] = blockSize
			g.flags[g.count] = flags
			if g.add(t.level[pair*blockSize:], 0, (*[nodeSize]byte)(t.level[pair*nodeSize:])) {
				hash()
			}
		}
	}
	if g.count > 0 {
		hash()
	}
	growing := trees[:0]
	for _, t := range trees {
		pairs := len(t.level) / blockSize
		// A last node without a sibling moves up as it is.
		t.level = append(t.level[:pairs*nodeSize], t.level[pairs*blockSize:]...)
		if len(t.level) == nodeSize {
			copy(t.hash, t.level)
		} else {
			growing = append(growing, t)
		}
	}
	return growing
}

// A group gathers a text for each lane, and the place for its chaining value.
type group struct {
	step
	nodes [laneCount]*[nodeSize]byte
	count int
}

func (g *group) add(text []byte, counter int, node *[nodeSize]byte) (full bool) {
	g.blocks[g.count] = &text[0]
	g.counters[g.count] = uint32(counter)
	g.nodes[g.count] = node
	g.count++
	return g.count == laneCount
}

// fillUp gives the idle lanes something that they may read.
func (g *group) fillUp() {
	for i := g.count; i < laneCount; i++ {
		g.blocks[i] = g.blocks[0]
	}
}

// save writes the results, and empties the group.
func (g *group) save(l *lanes) {
	for lane, node := range g.nodes[:g.count] {
		l.save(node, lane)
	}
	g.count = 0
}

// A chunkQueue hashes whole chunks. It holds a group back until it knows the next one's addresses.
type chunkQueue struct {
	lanes        lanes
	due, filling group
}

func (q *chunkQueue) add(chunk []byte, counter int, node *[nodeSize]byte) {
	if q.filling.add(chunk, counter, node) {
		q.advance()
	}
}

func (q *chunkQueue) advance() {
	q.filling.fillUp()
	if q.due.count > 0 {
		compressChunks(&q.lanes, &q.due.step, &q.filling.step)
		q.due.save(&q.lanes)
	}
	q.due = q.filling
	q.filling.count = 0
}

func (q *chunkQueue) flush() {
	q.advance()
	q.advance()
}

// shortChunks hashes the chunks that end their texts early. A group takes as long as its longest.
type shortChunks struct {
	group
	chunks [laneCount][]byte
}

func (g *shortChunks) add(chunk []byte, counter int, node *[nodeSize]byte) {
	g.chunks[g.count] = chunk
	if g.group.add(chunk, counter, node) {
		g.flush()
	}
}

// flush hashes the chunks in step. A lane that has ended, or has no chunk, works on in vain.
func (g *shortChunks) flush() {
	var l lanes
	var spare [laneCount][blockSize]byte
	s := g.step
	chunks := g.chunks[:g.count]
	g.count = 0
	for i := range laneCount {
		s.blocks[i] = &spare[i][0]
	}
	longest := 0
	for _, chunk := range chunks {
		longest = max(longest, len(chunk))
	}
	flags := uint32(chunkStart)
	for at := 0; at < longest; at += blockSize {
		for i, chunk := range chunks {
			rest := chunk[min(at, len(chunk)):]
			s.blocks[i] = loadable(rest, &spare[i])
			s.lengths[i] = uint32(min(len(rest), blockSize))
			s.flags[i] = flags
			if len(rest) <= blockSize {
				s.flags[i] |= chunkEnd
			}
		}
		compress(&l, &s)
		flags = 0
		for i, chunk := range chunks {
			if left := len(chunk) - at; 0 < left && left <= blockSize {
				l.save(g.nodes[i], i)
			}
		}
	}
}

// save writes a lane's chaining value.
func (l *lanes) save(node *[nodeSize]byte, lane int) {
	for word := range l.chains {
		binary.LittleEndian.PutUint32(node[4*word:], l.chains[word][lane])
	}
}
