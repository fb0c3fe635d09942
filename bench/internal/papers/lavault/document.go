package lavault

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

func comma(n int) string { return humanize.Comma(int64(n)) }

func interval(value float64, ci [2]float64) stats.Estimate {
	return stats.Estimate{Value: value, Low: ci[0], High: ci[1]}
}

func at(n int, y float64) render.Point { return render.Point{X: float64(n), Y: y} }

// most returns the largest measure of any row.
func most[T any](rows []T, measure func(T) float64) float64 {
	return slices.Max(stats.Of(rows, measure))
}

// Each kind of figure keeps its look from chart to chart.
var (
	measured  = render.Series{Name: "measured"}
	printed   = render.Series{Name: "the paper", Color: 1, Predicted: true}
	corrected = render.Series{Name: "corrected", Color: 2, Predicted: true}
	nodes     = render.Axis{Label: "nodes", Log: true}
)

// Document puts each of the paper's claims beside the measurement. Its findings
// are computed from the results, so they cannot outlive them.
func (r *Results) Document() *render.Document {
	d := &render.Document{Title: "Lavault's analysis of the Naimi–Trehel lock, reproduced"}
	// Each part returns one finding, and the section that supports it.
	parts := []func() (string, render.Section){r.moments, r.distribution, r.worst, r.variants, r.waits, r.networks}
	for _, part := range parts {
		finding, section := part()
		d.Findings = append(d.Findings, finding)
		d.Sections = append(d.Sections, section)
	}
	d.Sections = append(d.Sections, render.Section{Heading: "Method", Text: []string{
		"The source is C. Lavault, Analysis of a Distributed Algorithm for Mutual Exclusion, INRIA research report 1309, 1990.",
		fmt.Sprintf("Every figure but the second variant's comes from package mutex's state machine, on a simulated network. Measuring starts after %d requests "+
			"a node. Intervals are at 95%%, from the means of 50 batches, or of %d graphs.", warmUp, graphsFor(r.Requests)),
		fmt.Sprintf("A row has %s requests; the variants half of that, and the amortised bound a hundredth. To repeat it: setmeet bench paper mutex --seed %d --requests %d",
			comma(r.Requests), r.Seed, r.Requests),
	}})
	return d
}

func (r *Results) moments() (string, render.Section) {
	table := render.Table{Head: []string{"Nodes", "Mean", "H(n−1)", "Variance", "Paper", "Corrected"}}
	for _, row := range r.Messages {
		table.Add("%s\t%s\t%.4f\t%s\t%.3f\t%.4f", comma(row.N), interval(row.Mean, row.MeanCI).Text(3), row.PaperMean,
			interval(row.Variance, row.VarianceCI).Text(3), row.PaperVariance, row.CorrectedVariance)
	}
	const euler = 0.5772156649
	small := r.Messages[0]
	finding := fmt.Sprintf("The mean is within %.3f of H(n−1) messages. The variance is within %.1f%% of the corrected formula; at %d nodes it is %.2f, where the paper gives %.2f.",
		most(r.Messages, func(row messagesRow) float64 { return math.Abs(row.Mean - row.PaperMean) }),
		100*most(r.Messages, func(row messagesRow) float64 { return math.Abs(row.Variance/row.CorrectedVariance - 1) }), small.N, small.Variance, small.PaperVariance)
	return finding, render.Section{
		Heading: "Theorem 2.2: mean and variance of the messages",
		Text: []string{
			"An entry costs its request's hops and the token. Requests come one at a time, each from any of the n nodes with equal chance; the token's holder pays nothing.",
			fmt.Sprintf("The paper's variance is H(n−1) − H₂(n−1), where H₂ sums inverse squares. The corrected one is H(n) − H₂(n) + (n−1)/n² + 2(H(n)−1)/n. "+
				"Both tend to ln n + γ − π²/6, and that constant is −%.4f, which the paper once misprints as −1.6772.", math.Pi*math.Pi/6-euler),
		},
		Tables: []render.Table{table},
		Charts: []render.Chart{
			{Title: "Mean", X: nodes, Y: render.Axis{Label: "messages"}, Series: []render.Series{
				render.WithPoints(measured, r.Messages, func(row messagesRow) render.Point {
					return render.EstimateAt(float64(row.N), interval(row.Mean, row.MeanCI))
				}),
				render.WithPoints(printed, r.Messages, func(row messagesRow) render.Point { return at(row.N, row.PaperMean) }),
			}},
			{Title: "Variance", X: nodes, Y: render.Axis{Label: "messages²"}, Series: []render.Series{
				render.WithPoints(measured, r.Messages, func(row messagesRow) render.Point {
					return render.EstimateAt(float64(row.N), interval(row.Variance, row.VarianceCI))
				}),
				render.WithPoints(printed, r.Messages, func(row messagesRow) render.Point { return at(row.N, row.PaperVariance) }),
				render.WithPoints(corrected, r.Messages, func(row messagesRow) render.Point { return at(row.N, row.CorrectedVariance) }),
			}},
		},
	}
}

func (r *Results) distribution() (string, render.Section) {
	s := render.Section{Heading: "Lemma 2.2: the distribution of the messages", Text: []string{
		"The paper's generating function is ∏ (z+j−1)/j over j = 1…n−1. It rules out a free entry, and allows an entry for one message, which never happens. " +
			"It is the law of the root's number of children. Hops follow Q(z), the same product over j = 2…n, and messages 1/n + z·(Q(z) − 1/n). That is checked here, not proved.",
		"The tables give total variation distances. The exact ones come from the Markov chain on the tree's shapes, whose moves are made by the state machine.",
	}}
	sampled := render.Table{Caption: "Sampled", Head: []string{"Nodes", "Messages to the paper's law", "to the corrected law"}}
	for i, row := range r.Messages {
		sampled.Add("%s\t%.4f\t%.4f", comma(row.N), row.PaperGap, row.CorrectedGap)
		if i%2 == 0 {
			continue
		}
		chart := render.Chart{Title: comma(row.N) + " nodes", X: render.Axis{Label: "messages", Ticks: map[float64]string{}}, Y: render.Axis{Label: "chance"},
			Series: []render.Series{measured, printed, corrected}}
		for j, law := range [][]float64{row.Distribution, printedLaw(row.N), correctedLaw(row.N)} {
			for k := range row.Distribution {
				chart.Series[j].Points = append(chart.Series[j].Points, at(k, law[k]))
				if k%2 == 0 {
					chart.X.Ticks[float64(k)] = fmt.Sprint(k)
				}
			}
		}
		s.Charts = append(s.Charts, chart)
	}
	exact := render.Table{Caption: "Exact", Head: []string{"Nodes", "Shapes", "Messages to the paper's law", "to the corrected law", "Root's children to the paper's law"}}
	for _, row := range r.Exact {
		exact.Add("%d\t%d\t%.4f\t%.9f\t%.9f", row.N, row.Shapes, row.PaperGap, row.CorrectedGap, row.ChildrenGap)
	}
	s.Tables = []render.Table{sampled, exact}
	last := r.Exact[len(r.Exact)-1]
	finding := fmt.Sprintf("Solved exactly for %d nodes, the distribution of messages is at a distance of %.3f from the paper's and %.9f from the corrected one.",
		last.N, last.PaperGap, last.CorrectedGap)
	return finding, s
}

func (r *Results) worst() (string, render.Section) {
	table := render.Table{Head: []string{"Nodes", "Worst request, messages", "log₂ n", "Most amortised hops", "Hops sustained"}}
	for _, row := range r.Worst {
		table.Add("%s\t%s\t%.0f\t%.3f\t%.3f", comma(row.N), comma(row.Messages), row.Bound, row.Amortised, row.Sustained)
	}
	last := r.Worst[len(r.Worst)-1]
	finding := fmt.Sprintf("Among %s nodes one request can take %s messages. Amortised, none took more than %.2f hops, and %.2f can be kept up; the bound is %.0f.",
		comma(last.N), comma(last.Messages), last.Amortised, last.Sustained, last.Bound)
	return finding, render.Section{
		Heading: "Proposition 2.1: the worst case, and the amortised bound",
		Text: []string{
			"The paper gives O(n) for one request. From a star at node 0, the requests 1, …, n−2, 0, n−1 make a chain, and node 1 then pays n messages, the most that n nodes allow.",
			"It cites log₂ n as the amortised cost: a request's hops plus the rise in ½ Σ log₂(subtree size). That is measured on the chain, on random requests, and on " +
				"requests from the deepest node. A binomial tree keeps its shape under those, which makes the bound tight.",
		},
		Tables: []render.Table{table},
	}
}
