package sketch

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/internal/workload"
)

func cross(t *testing.T, write func(*wire.Writer), read func(*wire.Reader)) {
	t.Helper()
	var stream bytes.Buffer
	out, in := wire.NewWriter(&stream), wire.NewReader(&stream)
	write(out)
	_ = out.End()
	in.Begin()
	if read(in); in.More() || in.Err() != nil {
		t.Fatalf("error %v, or bytes left over", in.Err())
	}
}

func TestSketchFindsTheOddCells(t *testing.T) {
	for _, c := range []struct {
		mine, theirs, common int
		groups, width        int
		depths               []int // each but the last leaves some group open
	}{
		{0, 0, 0, 1, 4, []int{1}},
		{0, 1, 0, 3, 4, []int{1}},
		{500, 500, 500, 7, 9, []int{2}},
		{500, 500, 480, 1, 7, []int{40}}, // some differences cancel
		{20_000, 20_100, 19_900, 25, 12, []int{10, 1, 3, 20}},
		{20_000, 20_000, 19_940, 1, MaxWidth, []int{100, MaxSyndromes - 100}},
	} {
		a, b := workload.IDs(c.mine, c.theirs, c.common, 1)
		seed := ids.Seed{1, 2}
		sender, decoder := New(c.groups, c.width, seed), New(c.groups, c.width, seed)
		odd := map[uint64]bool{}
		for _, id := range slices.Concat(a, b) {
			if cell := ids.Scale(seed.Hash(&id), decoder.Layout().Cells); odd[cell] {
				delete(odd, cell)
			} else {
				odd[cell] = true
			}
		}
		loads := make([]int, c.groups)
		for cell := range odd {
			loads[cell/(1<<c.width-1)]++
		}
		for i, depth := range c.depths {
			cross(t, func(w *wire.Writer) { sender.WriteSyndromes(w, ids.All(a), depth) },
				func(r *wire.Reader) { decoder.ReadSyndromes(r, ids.All(b), depth) })
			cross(t, decoder.WriteOpen, sender.ReadOpen)
			var overfull []uint64
			for group, load := range loads {
				if load > decoder.Depth() {
					overfull = append(overfull, uint64(group))
				}
			}
			if !slices.Equal(sender.open, overfull) || (sender.Open() == 0) != (i == len(c.depths)-1) {
				t.Fatalf("%+v: groups %v are open at depth %d, want %v", c, sender.open, sender.Depth(), overfull)
			}
		}
		if !slices.Equal(decoder.Odd(), slices.Sorted(maps.Keys(odd))) {
			t.Errorf("%+v: found %d cells, which are not the %d odd ones", c, decoder.Found(), len(odd))
		}
	}
}
