package plan

import (
	"bytes"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/internal/workload"
	"github.com/setmeet/setmeet/intersect/internal/codes/ribbon"
	"github.com/setmeet/setmeet/intersect/internal/codes/sketch"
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

	sum := func(v ids.View, groups, width, depth int) func() *wire.Reader {
		return message(func(w *wire.Writer) { sketch.New(groups, width, seed).WriteSyndromes(w, v, depth) })
	}
	price("sketch/tabulated/4", n, syndromesNs(n, 100, 13, 4)/n, func() { sum(mine, 100, 13, 4) })
	price("sketch/tabulated/64", n, syndromesNs(n, 100, 13, 64)/n, func() { sum(mine, 100, 13, 64) })
	price("sketch/tabulated/wide", n, syndromesNs(n, 100, 16, 32)/n, func() { sum(mine, 100, 16, 32) })
	price("sketch/uncached", n, syndromesNs(n, 200_000, 13, 4)/n, func() { sum(mine, 200_000, 13, 4) })
	price("sketch/plain/64", few.Len(), syndromesNs(n/256, 10, 13, 64)/(n/256), func() { sum(few, 10, 13, 64) })
	for name, load := range map[string]int{"1": 1, "2": 2, "4": 4, "16": 16, "64": 64} {
		groups, depth := few.Len()/load, 6+3*load/2
		sums := sum(few, groups, 13, depth)
		price("sketch/decode/"+name, few.Len(), decodeNs(float64(load)), func() { sketch.New(groups, 13, seed).ReadSyndromes(sums(), ids.View{}, depth) })
	}
	odd := make([]uint64, 4096)
	for i := range odd {
		odd[i] = uint64(i) << 10
	}
	price("sketch/narrow", n, narrowNs, func() { (&table.Layout{Cells: 1 << 22, Seed: seed}).Select(odd, mine) })
	price("digest", n, digestNs, func() { mine.Digest() })
}
