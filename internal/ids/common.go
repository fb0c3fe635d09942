package ids

import (
	"math/bits"

	"github.com/setmeet/setmeet/internal/parallel"
)

// Common marks the positions in mine of the ids that theirs has too. Both are sorted and distinct.
func Common(mine, theirs []ID) Bitmap {
	marks := NewBitmap(len(mine))
	parallel.Spans(len(mine), func(_ *struct{}, lo, hi int) {
		guess := int(Scale(mine[lo].Hi(), uint64(len(theirs))))
		j := Gallop(len(theirs), guess, func(j int) bool { return !less(&theirs[j], &mine[lo]) })
		// Which list moves on cannot be predicted, so the merge has no branch on it.
		for i := lo; i < hi && j < len(theirs); {
			a, b := &mine[i], &theirs[j]
			before := lessBit(a, b)
			after := lessBit(b, a)
			marks[i>>6] |= (1 - before - after) << (i & 63)
			i += int(1 - after)
			j += int(1 - before)
		}
	})
	return marks
}

// lessBit is less as 1 or 0.
func lessBit(a, b *ID) uint64 {
	_, borrow := bits.Sub64(a.Lo(), b.Lo(), 0)
	_, borrow = bits.Sub64(a.Hi(), b.Hi(), borrow)
	return borrow
}
