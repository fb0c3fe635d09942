package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

// Document is a run's report: the conclusion, then charts, tables and the method.
func Document(r *runfile.Run) *render.Document {
	if r.Kind == runfile.Lock {
		return lockDocument(r)
	}
	g := gridOf(r)
	d := &render.Document{Title: cmp.Or(r.Label, "Set intersection, measured"), Findings: g.findings()}
	d.Sections = []render.Section{{
		Heading: "Bytes", Charts: g.overlapCharts(), Tables: []render.Table{g.bytesTable(g.main())},
		Text: []string{"Protocol bytes in both directions, the median of the trials. auto plans for time on the link, here wan where that was run; " +
			"auto-bytes plans for the fewest bytes. The limit is a reference for any method with unlimited rounds, not a proven bound."},
	}, {
		Heading: "Latency", Charts: g.linkCharts(), Tables: g.latencyTables(g.main()),
		Text: []string{"The median, from when the client holds the server's hello until it knows which of its keys are shared. Its keys are in memory " +
			"and not yet hashed; the server's set is stored. The last column is the fastest baseline's time over auto's, so below 1 the baseline wins. " +
			"A † marks a time that is too noisy, or has too few trials, to trust."},
	}}
	if charts := g.growthCharts(); charts != nil {
		d.Sections = append(d.Sections, render.Section{Heading: "Growth", Charts: charts})
	}
	d.Sections = append(d.Sections, g.method(), render.Section{
		Heading: "Every cell", Tables: g.details(),
		Text: []string{"Medians. Framed bytes are all that crossed the connection, with its handshake and keepalives. The interval is the latency's: " +
			"with six trials or more at 95%, by the bootstrap, and with fewer just the least and the most. The spread is its median absolute deviation. " +
			"CPU time and memory allocated are of both sides, or against a server of the client. On a shaped link, CPU time includes the shaper's."},
	})
	return d
}

func (g *grid) bytesTable(workloads []runfile.Workload) render.Table {
	t := render.Table{Words: 1, Head: slices.Concat([]string{"Workload", "Mine", "Theirs", "Common"}, g.entrants, []string{"Limit"})}
	for _, w := range workloads {
		row := []string{w.Name, whole(float64(w.Mine)), whole(float64(w.Theirs)), whole(float64(w.Common))}
		for _, entrant := range g.entrants {
			row = append(row, bytesUsed.show(g.forBytes(w.Name, entrant)))
		}
		t.Rows = append(t.Rows, append(row, whole(w.Limit())))
	}
	return t
}

func marked(c *runfile.Cell) string {
	if c != nil && doubt(c) != "" {
		return "† " + latency.show(c)
	}
	return latency.show(c)
}

func (g *grid) latencyTables(workloads []runfile.Workload) (tables []render.Table) {
	for _, link := range g.links {
		entrants := slices.DeleteFunc(slices.Clone(g.entrants), func(entrant string) bool {
			return !slices.ContainsFunc(workloads, func(w runfile.Workload) bool { return g.at(w.Name, entrant, link) != nil })
		})
		t := render.Table{Caption: "On " + link, Words: 1, Head: slices.Concat([]string{"Workload"}, entrants, []string{"Baseline ÷ auto"})}
		for _, w := range workloads {
			cell := func(entrant string) *runfile.Cell { return g.at(w.Name, entrant, link) }
			row, ratio := []string{w.Name}, "–"
			for _, entrant := range entrants {
				row = append(row, marked(cell(entrant)))
			}
			if rival, ours := g.bestBaseline(latency, cell), cell("auto"); rival != nil && ours != nil && latency.median(ours) > 0 {
				ratio = rough(latency.median(rival) / latency.median(ours))
			}
			if slices.ContainsFunc(entrants, func(entrant string) bool { return cell(entrant) != nil }) {
				t.Rows = append(t.Rows, append(row, ratio))
			}
		}
		if len(t.Rows) > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

func (g *grid) details() (tables []render.Table) {
	for _, w := range g.Workloads {
		t := render.Table{
			Caption: fmt.Sprintf("%s: %s and %s keys of %s bytes, %s in common", w.Name, whole(float64(w.Mine)), whole(float64(w.Theirs)), rough(w.KeyBytes), whole(float64(w.Common))),
			Words:   2, Folded: len(g.Cells) > 30,
			Head: []string{"Method", "Link", "Trials", "Sent", "Received", "Framed", "Messages", "Rounds", "Latency", "Interval", "Spread", "p95", "CPU", "Memory"},
		}
		for i := range g.Cells {
			if c := &g.Cells[i]; c.Workload == w.Name {
				times := latency.values(c)
				e := stats.Median(times)
				t.Rows = append(t.Rows, []string{
					entrantOf(c.Key), c.Link, fmt.Sprint(len(times)), sent.show(c), received.show(c), wireBytes.show(c), messages.show(c), rounds.show(c), marked(c),
					rough(e.Low) + "–" + rough(e.High) + " ms", duration(stats.Spread(times)), duration(stats.Percentile(times, 95)), cpu.show(c), memory.show(c),
				})
			}
		}
		tables = append(tables, t)
	}
	return tables
}

var descriptions = [][2]string{
	{"paper", "paper is Kurtz and Manber's algorithm as published, with its cost rule."},
	{"naive", "In naive, both sides send all their keys at once; in a browser or against a server, one after the other."},
	{"naive-zstd", "In naive-zstd, the smaller side sends its sorted keys, front-coded, under zstd, and gets a bitmap back."},
	{"hashes", "hashes does the same with Rice-coded 64-bit XXH3 hashes, which chosen keys could fool."},
	{"negentropy", "negentropy is go-nostr's range-based reconciliation, over 32-byte ids."},
	{"bloom", "bloom sends a Bloom filter of the smaller set, and then hashes of the keys that pass it."},
}

func (g *grid) method() render.Section {
	var methods []string
	for _, described := range descriptions {
		if slices.ContainsFunc(g.Cells, func(c runfile.Cell) bool { return c.Method == described[0] }) {
			methods = append(methods, described[1])
		}
	}
	s := render.Section{Heading: "Method", Text: []string{provenance(g.Run)}}
	var how []string
	if g.Commit != "page" {
		how = append(how, "Every trial is a real session on a WebSocket, and its result was checked against a plain map. Each method is warmed up "+
			"once, and then the cells take turns.")
	}
	if slices.ContainsFunc(g.Links, func(l runfile.Link) bool { return l.BitsPerSecond > 0 }) {
		how = append(how, "A shaper adds a link's delay and bandwidth each way, with no loss and no slow start.")
	}
	if slices.Contains(g.links, runfile.Real) {
		how = append(how, "The link real is the network to a running server. That picks its own seeds, and auto plans on the measured round trip, "+
			"so another run's bytes will differ.")
	}
	if slices.ContainsFunc(g.Cells, func(c runfile.Cell) bool { return c.Peer == "wasm" }) {
		how = append(how, "A browser's latency begins when the module first reads its keys, and includes sorting out the records. Each session has "+
			"a new instance, whose cold code adds tens of milliseconds however small the sets are.")
	}
	if how != nil {
		s.Text = append(s.Text, strings.Join(how, " "))
	}
	if methods != nil {
		s.Text = append(s.Text, strings.Join(methods, " "))
	}
	s.Text = append(s.Text, g.Notes...)
	links := render.Table{Caption: "The links, and their calibration", Words: 1, Head: []string{"Link", "Round trip", "Measured", "Mbit/s", "Measured"}}
	for _, l := range g.Links {
		row := []string{l.Name, duration(l.RoundTripMs), duration(l.MeasuredRoundTripMs), rough(l.BitsPerSecond / 1e6), rough(l.MeasuredBitsPerSecond / 1e6)}
		for i, figure := range []float64{l.RoundTripMs, l.MeasuredRoundTripMs, l.BitsPerSecond, l.MeasuredBitsPerSecond} {
			if figure == 0 {
				row[i+1] = "–"
			}
		}
		links.Rows = append(links.Rows, row)
	}
	s.Tables = []render.Table{links}
	return s
}
