package lavault

import (
	"fmt"
	"slices"

	"github.com/setmeet/setmeet/bench/internal/render"
)

func (r *Results) networks() (string, render.Section) {
	s := render.Section{Heading: "Section 4: random networks", Text: []string{
		"Lemma 4.1 bounds an entry by 2D messages on a network of diameter D. Here each message takes a shortest path and pays for every edge. " +
			"A request is forwarded several times, and each of those may cross the network.",
		"The arrow protocol turns pointers round only along a fixed breadth-first tree. Its request crosses at most 2D edges and its token D, so the paper's corollaries hold for it. " +
			"Theorem 4.3 is read as its words say, with ≥ for the ≤ that it prints.",
	}}
	diameters := render.Table{Caption: "Diameters, by Theorems 4.1 to 4.3", TextColumns: 1, Head: []string{"Graph", "Nodes", "Measured", "Paper"}}
	costs := render.Table{Caption: "Edges crossed for an entry", TextColumns: 1,
		Head: []string{"Graph", "Nodes", "Path reversal", "Worst", "Above 2D", "Arrow", "Worst", "Its request"}}
	for rows := range slices.Chunk(r.Networks, len(networkSizes)) {
		for _, row := range rows {
			diameter := fmt.Sprint(row.Diameter[0])
			if row.Diameter[1] > row.Diameter[0] {
				diameter += fmt.Sprint(" to ", row.Diameter[1])
			}
			diameters.Add("%s\t%s\t%s\t%s", row.Family, comma(row.N), diameter, row.PaperDiameter)
			costs.Add("%s\t%s\t%s\t%.1fD\t%.0f%%\t%s\t%.1fD\t%.1fD", row.Family, comma(row.N), row.Reversal.Text(1), row.ReversalWorst, 100*row.Beyond, row.Arrow.Text(1), row.ArrowWorst, row.RequestWorst)
		}
		s.Charts = append(s.Charts, render.Chart{Title: rows[0].Family, X: nodes, Y: render.Axis{Label: "mean edges crossed"}, Series: []render.Series{
			render.WithPoints(render.Series{Name: "path reversal", Joined: true}, rows, func(row networkRow) render.Point { return render.EstimateAt(float64(row.N), row.Reversal) }),
			render.WithPoints(render.Series{Name: "arrow", Color: 2, Joined: true}, rows, func(row networkRow) render.Point { return render.EstimateAt(float64(row.N), row.Arrow) }),
			render.WithPoints(render.Series{Name: "the paper's bound, 2D", Color: 1, Predicted: true}, rows, func(row networkRow) render.Point { return at(row.N, 2*float64(row.Diameter[1])) }),
		}})
	}
	s.Tables = []render.Table{costs, diameters}
	finding := fmt.Sprintf("On random networks of diameter D, path reversal took up to %.1fD messages, against the paper's bound of 2D. The arrow protocol took up to %.1fD, and %.1fD for the request.",
		most(r.Networks, func(row networkRow) float64 { return row.ReversalWorst }), most(r.Networks, func(row networkRow) float64 { return row.ArrowWorst }),
		most(r.Networks, func(row networkRow) float64 { return row.RequestWorst }))
	return finding, s
}
