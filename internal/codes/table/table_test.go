package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/internal/workload"
)

// cross returns what is read from the message written, and its bytes.
func cross(t *testing.T, write func(*wire.Writer), read func(*wire.Reader) *Table) (*Table, int64) {
	t.Helper()
	var stream bytes.Buffer
	out, in := wire.NewWriter(&stream), wire.NewReader(&stream)
	write(out)
	_ = out.End()
	in.Begin()
	table := read(in)
	if in.More() || in.Err() != nil {
		t.Fatalf("error %v, or bytes left over", in.Err())
	}
	return table, out.Written()
}

// checkFilter compares a table with a map of the cells that others lie in.
func checkFilter(t *testing.T, name string, table *Table, v, others ids.View) ids.Bitmap {
	t.Helper()
	occupied := map[uint64]bool{}
	for i := range others.Len() {
		occupied[table.cell(others.At(i))] = true
	}
	want := v.Keep(func(id *ids.ID) bool { return occupied[table.cell(id)] })
	got, hits := table.Filter(v)
	if got.Len() != want.Len() || got.Digest() != want.Digest() {
		t.Fatalf("%s: %d pass, want %d", name, got.Len(), want.Len())
	}
	return hits
}

func TestTableAndHitsMatchAMap(t *testing.T) {
	sizes := [][3]int{{20_000, 20_000, 19_000}, {10, 20_000, 8}, {20_000, 10, 8}, {500, 500, 0}}
	for mine := range 6 {
		for theirs := range 6 {
			for common := range min(mine, theirs) + 1 {
				sizes = append(sizes, [3]int{mine, theirs, common})
			}
		}
	}
	for seed, size := range sizes {
		a, b := workload.IDs(size[0], size[1], size[2], uint64(seed))
		mine, theirs := ids.All(a), ids.All(b)
		if seed%2 == 1 {
			theirs = theirs.Keep(func(id *ids.ID) bool { return id.Lo()%4 != 0 })
		}
		for _, cells := range []uint64{1, 2, CellsFor(len(a), 1), CellsFor(len(a), 9), CellsFor(len(a), 62)} {
			for _, ordered := range []bool{false, true} {
				layout := Layout{cells, ids.Seed{uint64(seed), 1}, ordered}
				name := fmt.Sprintf("%v in %+v", size, layout)
				sent := Build(mine, layout)
				got, _ := cross(t, sent.Write, func(r *wire.Reader) *Table { return Read(r, layout.Seed, ordered, len(a)) })
				if got.Layout != layout || !slices.Equal(got.Set, sent.Set) {
					t.Fatalf("%s: the table came back changed", name)
				}
				hits := checkFilter(t, name, got, theirs, mine)
				answer, size := cross(t, func(w *wire.Writer) { got.WriteHits(w, hits) }, sent.ReadHits)
				checkFilter(t, "hits of "+name, answer, mine, theirs)
				if size > int64(len(a)/8+10) {
					t.Errorf("%s: the hits take %d bytes, over a bit a key", name, size)
				}
			}
		}
	}
}

func TestRatesAndSize(t *testing.T) {
	a, b := workload.IDs(20_000, 50_000, 0, 1)
	for _, r := range []int{1, 4, 7} {
		for _, ordered := range []bool{false, true} {
			layout := Layout{CellsFor(len(a), r), ids.Seed{1, 2}, ordered}
			table, size := cross(t, Build(ids.All(a), layout).Write, func(r *wire.Reader) *Table { return Read(r, layout.Seed, ordered, len(a)) })
			passed, hits := table.Filter(ids.All(b))
			for got, want := range map[int]float64{
				passed.Len(): table.PassRate() * float64(len(b)),
				hits.Count(): table.HitRate(len(b)) * float64(len(table.Set)),
			} {
				if math.Abs(float64(got)-want) > 4*math.Sqrt(want) {
					t.Errorf("%+v: %d pass or are hit, want about %.0f", layout, got, want)
				}
			}
			if bits := float64(8*size) / float64(len(a)); bits > float64(r)+1.6 || table.PassRate() > math.Ldexp(1, -r) {
				t.Errorf("%+v: %.2f bits a key pass %.4f", layout, bits, table.PassRate())
			}
		}
	}
}
