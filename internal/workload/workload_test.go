package workload

import (
	"errors"
	"io/fs"
	"reflect"
	"testing"

	"github.com/setmeet/setmeet/internal/ids"
)

// sizes counts the distinct keys of each list, and those in both.
func sizes[E any](a, b []E, key func(E) string) (counts [3]int) {
	held := map[string]int{}
	for side, list := range [][]E{a, b} {
		for _, element := range list {
			held[key(element)] |= 1 << side
		}
	}
	for _, sides := range held {
		counts[0] += sides & 1
		counts[1] += sides >> 1
		counts[2] += sides / 3
	}
	return counts
}

func TestGeneratedSetsHaveTheirSizes(t *testing.T) {
	for _, want := range [][3]int{{0, 0, 0}, {0, 3, 0}, {5, 5, 5}, {3, 900, 3}, {900, 3, 1}, {83, 77, 61}} {
		a, b, err := Workload{Mine: want[0], Theirs: want[1], Common: want[2]}.Elements(1)
		if got := sizes(a, b, func(e []byte) string { return string(e) }); got != want || err != nil {
			t.Errorf("Elements has sizes %v and error %v, want %v", got, err, want)
		}
		c, d := IDs(want[0], want[1], want[2], 1)
		if got := sizes(c, d, func(id ids.ID) string { return string(id[:]) }); got != want {
			t.Errorf("IDs has sizes %v, want %v", got, want)
		}
	}
}

func TestTheSeedDecidesTheKeys(t *testing.T) {
	w := Workload{Mine: 10, Theirs: 10, Common: 5}
	first, _, _ := w.Elements(1)
	again, _, _ := w.Elements(1)
	other, _, _ := w.Elements(2)
	if !reflect.DeepEqual(first, again) || reflect.DeepEqual(first, other) {
		t.Error("the same seed must give the same keys, and another seed others")
	}
}

func TestMissingWordList(t *testing.T) {
	if _, _, err := (Workload{Lists: [2]string{"no-such-list", "no-such-list"}}).Elements(0); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want a missing file", err)
	}
}
