package plan

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/internal/workload"
	"github.com/setmeet/setmeet/intersect/internal/codes/bch"
	"github.com/setmeet/setmeet/intersect/internal/codes/coded"
	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
	"github.com/setmeet/setmeet/intersect/internal/codes/table"
)

// BenchmarkPrices measures the steps that the planner prices. Run it with -cpu 1.
func BenchmarkPrices(b *testing.B) {
	const n, r = 1 << 20, 8
	seed := ids.Seed{1, 2}
	views := func(mine, theirs, common int) (ids.View, ids.View) {
		a, b := workload.IDs(mine, theirs, common, 1)
		return ids.All(a), ids.All(b)
	}
	mine, theirs := views(n, n, n/2)
	few, _ := views(n/256, 0, 0)
	message := func(write func(*wire.Writer)) func() *wire.Reader {
		var stream bytes.Buffer
		out := wire.NewWriter(&stream)
		write(out)
		_ = out.End()
		return func() *wire.Reader {
			in := wire.NewReader(bytes.NewReader(stream.Bytes()))
			in.Begin()
			return in
		}
	}
	price := func(name string, count int, assumed float64, step func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				step()
			}
			measured := float64(b.Elapsed()/time.Duration(b.N)) / float64(count)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(measured, "ns")
			b.ReportMetric(measured/assumed, "measured/assumed")
		})
	}

	for _, c := range []struct {
		name               string
		ordered            bool
		build, probe, hits float64
	}{{"table", false, tableBuildNs, tableProbeNs, tableProbeNs}, {"ordered", true, orderedBuildNs, orderedProbeNs, orderedHitsNs}} {
		layout := table.Layout{Cells: table.CellsFor(n, r), Seed: seed, Ordered: c.ordered}
		var sent *table.Sent
		write := func(w *wire.Writer) { sent = table.Write(w, mine, layout) }
		cells := message(write)
		heard, _ := table.Read(cells(), theirs, seed, c.ordered, n)
		price(c.name+"/build", n, c.build, func() { message(write) })
		price(c.name+"/probe", n, c.probe, func() { table.Read(cells(), theirs, seed, c.ordered, n) })
		if c.ordered {
			price(c.name+"/hits", n, c.hits, func() { sent.ReadHits(message(heard.WriteHits)()) })
		}
	}
	sparse := message(func(w *wire.Writer) { table.Write(w, few, table.Layout{Cells: table.CellsFor(n, r), Ordered: true}) })
	price("ordered/seek", few.Len(), orderedSeekNs, func() { table.Read(sparse(), theirs, seed, true, n) })

	for name, bits := range map[string]int{"2": 2, "24": 24} {
		filter := ribbon.Build(mine, bits, seed)
		price("ribbon/build/"+name, n, ribbonBuildNs+ribbonBitNs*float64(bits), func() { ribbon.Build(mine, bits, seed) })
		price("ribbon/probe/"+name, n, ribbonProbeNs, func() { filter.Test(theirs) })
	}

	all := coded.Members{All: mine}
	sum := func(v ids.View, groups, width, depth int) func() *wire.Reader {
		return message(func(w *wire.Writer) { coded.NewSyndromes(coded.Members{All: v}, n, groups, width).Write(w, depth) })
	}
	for _, c := range []struct {
		v                    ids.View
		groups, width, depth int
	}{{mine, 1000, 13, 16}, {mine, 1000, 13, 64}, {mine, 10, 20, 16}, {mine, 1, 32, 16}, {mine, 30, 30, 16}, {few, 10, 13, 64}} {
		keys, depth := float64(c.v.Len()), float64(c.depth)
		assumed := cellNs + depth*syndromeNs(keys, float64(c.groups), c.width, depth)/keys
		price(fmt.Sprintf("syndromes/%d keys/%d×%d×%d", c.v.Len(), c.groups, c.width, c.depth), c.v.Len(), assumed, func() { sum(c.v, c.groups, c.width, c.depth) })
	}
	for _, width := range []int{13, bch.MaxWidth - 4} {
		for _, load := range []int{4, 16, 32} {
			groups, depth := few.Len()/load, 6+3*load/2
			sums := sum(few, groups, width, depth)
			price(fmt.Sprintf("decode/%d/%d", width, load), few.Len(), decodeNs(float64(load), width), func() {
				coded.NewSyndromes(coded.Members{}, 0, groups, width).Read(sums(), depth)
			})
		}
	}
	price("table hash", n, cellNs+tableHashNs, func() { message(coded.NewSyndromes(all, n, 1, bch.MaxWidth).WriteHash) })
	price("invertible/build", n, cellNs+invertibleNs, func() { message(coded.NewInvertible(all, n, 1, 36, 1000, seed).Write) })
	quarter := few.Len() / 2
	slots := message(coded.NewInvertible(coded.Members{All: few}, 0, 1, 36, quarter, seed).Write)
	price("invertible/peel", coded.Quarters*quarter, slotNs, func() { coded.NewInvertible(coded.Members{}, 0, 1, 36, quarter, seed).Read(slots()) })
	price("digest", n, digestNs, func() { mine.Digest() })
}
