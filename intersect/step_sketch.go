package intersect

// A peer that does not know coded tables may send a sketch, to narrow a pass to the cells that pointers
// name. Any list of cells is a safe answer. This side names none, and ends the pass with a digest.

// These bound a sketch's fields.
const (
	sketchWidthMin = 4
	sketchWidthMax = 16
	sketchDepthMax = 128
)

func (m *machine) sketchOpens() bool { return !m.coding.known }

// peerInsists tells whether the peer has sent a sketch again after one was declined. It is then
// likely to do so in every free turn, and each time costs a pass.
func (m *machine) peerInsists() bool { return m.coding.sketches > 1 }

func (m *machine) receiveSketch() {
	groups := m.in.Int("a sketch's groups", 1, m.coding.sums)
	width := m.in.Int("a sketch's width", sketchWidthMin, sketchWidthMax)
	depth := m.in.Int("a count of syndromes", 1, min(sketchDepthMax, m.coding.sums/groups))
	m.coding.sums -= groups * depth
	m.coding.sketches++
	for left := groups * depth; left > 0 && m.in.Err() == nil; left-- {
		m.in.Bits(uint(width))
	}
	m.in.Align()
}

func (m *machine) answerSketch() {
	// No cell is named, so every candidate is set aside.
	m.out.Int(0)
	m.out.Int(m.count())
	m.begin(stepPointers)
	m.out.Int(0)
	// The largest estimate of the differences elsewhere turns the peer to filters.
	m.out.Int(MaxLen)
	m.sendDigest()
}
