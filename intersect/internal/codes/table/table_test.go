package table

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/internal/workload"
)

// cross reads the message that was written, and returns its bytes.
func cross(t *testing.T, write func(*wire.Writer), read func(*wire.Reader)) int64 {
	t.Helper()
	var stream bytes.Buffer
	out, in := wire.NewWriter(&stream), wire.NewReader(&stream)
	write(out)
	_ = out.End()
	in.Begin()
	if read(in); in.More() || in.Err() != nil {
		t.Fatalf("error %v, or bytes left over", in.Err())
	}
	return out.Written()
}

func send(t *testing.T, layout Layout, mine, theirs ids.View) (sent *Sent, heard *Received, passed ids.View, size int64) {
	t.Helper()
	size = cross(t, func(w *wire.Writer) { sent = Write(w, mine, layout) },
		func(r *wire.Reader) { heard, passed = Read(r, theirs, layout.Seed, layout.Ordered, mine.Len()) })
	return sent, heard, passed, size
}

// checkFilter compares what passed of v with a map of the cells that others lie in.
func checkFilter(t *testing.T, name string, layout Layout, got, v, others ids.View) {
	t.Helper()
	occupied := map[uint64]bool{}
	for i := range others.Len() {
		occupied[layout.cell(others.At(i))] = true
	}
	if want := keep(v, func(id *ids.ID) bool { return occupied[layout.cell(id)] }); got.Len() != want.Len() || got.Digest() != want.Digest() {
		t.Fatalf("%s: %d pass, want %d", name, got.Len(), want.Len())
	}
}

func TestTableAndHitsMatchAMap(t *testing.T) {
	sizes := [][3]int{{20_000, 20_000, 19_000}, {10, 20_000, 8}, {20_000, 10, 8}, {500, 500, 0}, {2 * partSize, 3 * partSize, partSize}}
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
			theirs = keep(theirs, func(id *ids.ID) bool { return id.Lo()%4 != 0 })
		}
		for _, cells := range []uint64{1, 2, CellsFor(len(a), 1), CellsFor(len(a), 9), CellsFor(len(a), 62)} {
			for _, ordered := range []bool{false, true} {
				layout := Layout{cells, ids.Seed{uint64(seed), 1}, ordered}
				name := fmt.Sprintf("%v in %+v", size, layout)
				sent, heard, passed, _ := send(t, layout, mine, theirs)
				if heard.Table != sent.Table {
					t.Fatalf("%s: the table came back changed", name)
				}
				checkFilter(t, name, layout, passed, theirs, mine)
				size := cross(t, heard.WriteHits, func(r *wire.Reader) { passed = sent.ReadHits(r) })
				checkFilter(t, "hits of "+name, layout, passed, mine, theirs)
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
			_, table, passed, size := send(t, layout, ids.All(a), ids.All(b))
			for got, want := range map[int]float64{
				passed.Len():       table.PassRate() * float64(len(b)),
				table.Hits.Count(): table.HitRate(len(b)) * float64(table.Count),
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

func keep(v ids.View, pass func(*ids.ID) bool) ids.View { return v.Marked(v.Test(pass)) }
