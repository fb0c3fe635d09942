//go:build !purego

package ids

const laneCount = 8

// A step is the next block of each lane. The generator knows the first three fields by their offsets.
type step struct {
	blocks         [laneCount]*[blockSize]byte
	lengths, flags [laneCount]uint32

	targets [laneCount]int // the element that each block belongs to, or -1
}

// lanes are eight chains of compressions.
type lanes struct {
	chains [8][laneCount]uint32 //nolint:unused // the assembly uses it
	ids    [laneCount]ID        // of the lanes that have just had their last block
}

//go:noescape
func compress(l *lanes, s *step)

// hashAVX2 gives a lane the next element as soon as it ends its last, so
// elements of mixed lengths keep all eight busy.
func hashAVX2(dst []ID, elements [][]byte) {
	var (
		l      lanes
		steps  [2]step
		padded [2][laneCount][blockSize]byte
		left   [laneCount][]byte // of each lane's element; empty once its last block is in a step
	)
	// Each step is laid out one ahead: a vector load of bytes that were just stored would stall.
	for n, next, busy := 0, 0, true; busy; n++ {
		s, due := &steps[n&1], &steps[n&1^1]
		busy = false
		for i := range laneCount {
			rest := left[i]
			target := due.targets[i]
			flags := uint32(0)
			if len(rest) == 0 {
				for ; next < len(elements) && len(elements[next]) > chunkSize; next++ {
					dst[next] = Of(elements[next])
				}
				target, flags = -1, chunkStart
				if next < len(elements) {
					rest, target = elements[next], next
					next++
				}
			}
			if len(rest) >= blockSize {
				steps[n&1].blocks[i] = (*[blockSize]byte)(rest)
			} else {
				steps[n&1].blocks[i] = &padded[n&1][i]
				padded[n&1][i] = [blockSize]byte{}
				copy(padded[n&1][i][:], rest)
			}
			length := min(len(rest), blockSize)
			left[i] = rest[length:]
			if length == len(rest) {
				flags |= chunkEnd | root
			}
			s.lengths[i] = uint32(length)
			s.flags[i] = flags
			s.targets[i] = target
			busy = busy || target >= 0
		}
		if n == 0 {
			continue
		}
		compress(&l, due)
		for i, target := range &due.targets {
			if target >= 0 {
				dst[target] = l.ids[i] // a later block overwrites it
			}
		}
	}
}
