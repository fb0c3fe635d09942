package ids

import (
	"fmt"
	"slices"
	"testing"
)

func TestDigestWithIsThatOfTheUnion(t *testing.T) {
	numbered := func(first, end int) (list []ID) {
		for i := first; i < end; i++ {
			list = append(list, Of(fmt.Append(nil, i)))
		}
		return Sort(list)
	}
	for _, c := range []struct{ own, more []ID }{
		{nil, nil},
		{numbered(0, 5), nil},
		{nil, numbered(0, 5)},
		{numbered(0, 3000), numbered(2900, 4000)},
	} {
		own := All(c.own)
		union := All(Sort(slices.Concat(c.own, c.more)))
		digest, size := own.DigestWith(c.more)
		if digest != union.Digest() || size != union.Len() {
			t.Errorf("%d with %d: got %x of %d, want %x of %d", len(c.own), len(c.more), digest, size, union.Digest(), union.Len())
		}
	}
}
