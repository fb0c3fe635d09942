package sketch

import (
	"slices"
	"strconv"
	"testing"

	"github.com/setmeet/setmeet/internal/ids"
)

// Syndromes add by XOR, so parts too small for the table of powers check the sums that use it.
func TestTabulatedSumsEqualPlainOnes(t *testing.T) {
	const groups, width, part = 7, 6, 50
	list := make([]ids.ID, 40*part)
	for i := range list {
		list[i] = ids.Of([]byte(strconv.Itoa(i)))
	}
	list = ids.Sort(list)
	for _, closed := range []int{0, 2} {
		for _, depth := range []int{1, 4, 5, 8, 9} {
			s := New(groups, width, ids.Seed{1, 2})
			s.open = s.open[closed:]
			if !Tabulates(float64(len(list)*len(s.open))/groups, width, depth) || Tabulates(part, width, depth) {
				t.Fatal("the whole and its parts take the same path")
			}
			want := make([]uint16, len(s.open)*depth)
			for few := range slices.Chunk(list, part) {
				for i, syndrome := range s.syndromes(ids.All(few), depth) {
					want[i] ^= syndrome
				}
			}
			if got := s.syndromes(ids.All(list), depth); !slices.Equal(got, want) {
				t.Errorf("with %d groups closed and %d syndromes: got %v, want %v", closed, depth, got, want)
			}
		}
	}
}
