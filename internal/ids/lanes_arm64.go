//go:build !purego

package ids

import "math"

const laneCount = 4

// treeMax is the longest element that hashTrees takes itself. The library has no lanes here.
const treeMax = math.MaxInt

// Every arm64 processor has NEON.
var kernels = []kernel{{"NEON", hashInLanes}}

//go:noescape
func compress(l *lanes, s *step)
