package kurtzmanber

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/stats"
)

func comma(n int) string { return humanize.Comma(int64(n)) }

// String describes the sizes in words.
func (s Sizes) String() string {
	return fmt.Sprintf("%s and %s keys, %s in common", comma(s.Mine), comma(s.Theirs), comma(s.Common))
}

// Document puts each of the paper's figures beside the measured one. Its
// findings are computed from the results, so they cannot outlive them.
func (r *Results) Document() *render.Document {
	d := &render.Document{Title: "Kurtz and Manber's set intersection, reproduced"}
	// Each part returns one finding, and the section that supports it.
	parts := []func() (string, render.Section){r.table1, r.model, r.rounds, r.unproven, r.estimator, r.tradeOffs}
	for _, part := range parts {
		finding, section := part()
		d.Findings = append(d.Findings, finding)
		d.Sections = append(d.Sections, section)
	}
	d.Sections = append(d.Sections, render.Section{Heading: "Method", Text: []string{
		"The source is T. G. Kurtz and U. Manber, A Probabilistic Distributed Algorithm for Set Intersection and Its Analysis, " +
			"Computer Sciences Technical Report 565, University of Wisconsin, 1984.",
		"Each trial is a real session of the paper method between two state machines, on random 32-byte keys, with new " +
			"Carter–Wegman functions. A round is one table each way, of N = n + m cells unless said otherwise. Intervals are at 95%.",
		fmt.Sprintf("Table 1 and the distributions have %s trials a row; the model a fifth of that, the error rates and the estimator "+
			"four times, and the table sizes a tenth. To repeat it: setmeet bench paper intersection --seed %d --trials %d", comma(r.Trials), r.Seed, r.Trials),
	}})
	return d
}

func (r *Results) table1() (string, render.Section) {
	table := render.Table{Head: []string{"Set size", "Mean", "Paper", "Standard deviation", "Paper"}}
	var worst float64
	agree := 0
	interval := func(value float64, ci [2]float64) stats.Estimate {
		return stats.Estimate{Value: value, Low: ci[0], High: ci[1]}
	}
	for _, row := range r.Table1 {
		table.Add("%s\t%s\t%.3f\t%s\t%.3f", comma(row.N), interval(row.Mean, row.MeanCI).Text(3), row.PaperMean, interval(row.SD, row.SDCI).Text(3), row.PaperSD)
		gap := math.Abs(row.Mean - row.PaperMean)
		worst = max(worst, gap)
		ourError := row.Mean - row.MeanCI[0]
		paperError := 1.96 * row.PaperSD / math.Sqrt(table1Trials)
		if gap <= math.Hypot(ourError, paperError) {
			agree++
		}
	}
	chart := func(title string, ours, theirs func(table1Row) render.Point) render.Chart {
		return render.Chart{Title: title, X: render.Axis{Label: "keys on each side", Log: true}, Y: render.Axis{Label: "rounds"}, Series: []render.Series{
			render.WithPoints(render.Series{Name: "measured"}, r.Table1, ours),
			render.WithPoints(render.Series{Name: "the paper", Color: 1, Predicted: true}, r.Table1, theirs),
		}}
	}
	finding := fmt.Sprintf("Table 1: %d of the %d means agree with the paper's within sampling error, and none differs by more than %.2f rounds.", agree, len(r.Table1), worst)
	return finding, render.Section{
		Heading: "Table 1: rounds for disjoint sets",
		Text:    []string{"Section 3 counts the rounds until two disjoint sets have no candidate left, over 200 trials a row."},
		Tables:  []render.Table{table},
		Charts: []render.Chart{
			chart("Mean",
				func(row table1Row) render.Point {
					return render.EstimateAt(float64(row.N), interval(row.Mean, row.MeanCI))
				},
				func(row table1Row) render.Point { return render.Point{X: float64(row.N), Y: row.PaperMean} }),
			chart("Standard deviation",
				func(row table1Row) render.Point { return render.EstimateAt(float64(row.N), interval(row.SD, row.SDCI)) },
				func(row table1Row) render.Point { return render.Point{X: float64(row.N), Y: row.PaperSD} }),
		},
	}
}

// wholeNumbers returns an axis of rounds, with at most twelve ticks.
func wholeNumbers(least, most int) render.Axis {
	axis := render.Axis{Label: "rounds", Ticks: map[float64]string{}}
	for i := least; i <= most; i += 1 + (most-least)/12 {
		axis.Ticks[float64(i)] = fmt.Sprint(i)
	}
	return axis
}

func (r *Results) model() (string, render.Section) {
	s := render.Section{Heading: "The deterministic model", Text: []string{
		"Equation (4.1) follows the fractions of strangers, the candidates that the other side lacks. The common elements always stay, and are left out here.",
	}}
	var worst float64
	for _, t := range r.Model {
		worst = max(worst, t.drift())
		table := render.Table{Caption: t.String(), Head: []string{"Round", "Mine", "Model", "Theirs", "Model"}}
		for _, row := range t.Rows {
			table.Add("%d\t%s\t%.1f\t%s\t%.1f", row.Round, row.Mine.Text(1), row.ModelMine, row.Theirs.Text(1), row.ModelTheirs)
		}
		s.Tables = append(s.Tables, table)
		s.Charts = append(s.Charts, render.Chart{
			Title: t.String(), X: wholeNumbers(0, len(t.Rows)-1), Y: render.Axis{Label: "strangers", Log: true},
			Series: []render.Series{
				render.WithPoints(render.Series{Name: "mine"}, t.Rows, func(row strangers) render.Point { return render.EstimateAt(float64(row.Round), row.Mine) }),
				render.WithPoints(render.Series{Name: "theirs", Color: 2}, t.Rows, func(row strangers) render.Point { return render.EstimateAt(float64(row.Round), row.Theirs) }),
				render.WithPoints(render.Series{Name: "model", Color: 1, Predicted: true}, t.Rows, func(row strangers) render.Point { return render.Point{X: float64(row.Round), Y: row.ModelMine} }),
				render.WithPoints(render.Series{Color: 1, Predicted: true}, t.Rows, func(row strangers) render.Point { return render.Point{X: float64(row.Round), Y: row.ModelTheirs} }),
			},
		})
	}
	finding := fmt.Sprintf("The model (4.1) is within %.1f%% of the measured strangers for as long as 100 are left.", 100*worst)
	return finding, s
}

func (r *Results) rounds() (string, render.Section) {
	s := render.Section{Heading: "The distribution of rounds", Text: []string{
		fmt.Sprintf("The chance that no stranger is left after so many rounds. The paper's formulas are limits for large N; Theorem 4.6 is taken with γ = %v.", gamma),
	}}
	gaps := map[string]float64{}
	for _, d := range r.Rounds {
		gaps[d.Claim] = max(gaps[d.Claim], d.gap())
		title := d.Claim + ": " + d.String()
		table := render.Table{Caption: title, Head: []string{"Rounds", "Measured", "Predicted"}}
		for _, row := range d.Rows {
			table.Add("%d\t%s\t%.2f%%", row.Rounds, row.Measured.Percent(), 100*row.Predicted)
		}
		s.Tables = append(s.Tables, table)
		s.Charts = append(s.Charts, render.Chart{
			Title: title, X: wholeNumbers(d.Rows[0].Rounds, d.Rows[len(d.Rows)-1].Rounds), Y: render.Axis{Label: "chance of being done"},
			Series: []render.Series{
				render.WithPoints(render.Series{Name: "measured"}, d.Rows, func(row step) render.Point { return render.EstimateAt(float64(row.Rounds), row.Measured) }),
				render.WithPoints(render.Series{Name: "predicted", Color: 1, Predicted: true}, d.Rows, func(row step) render.Point { return render.Point{X: float64(row.Rounds), Y: row.Predicted} }),
			},
		})
	}
	finding := fmt.Sprintf("The predicted distributions of rounds are off by at most %.3f (Proposition 4.3), %.3f (Theorem 4.6) and %.3f (Theorem 4.8).",
		gaps["Proposition 4.3"], gaps["Theorem 4.6"], gaps["Theorem 4.8"])
	return finding, s
}

func (r *Results) unproven() (string, render.Section) {
	stable := render.Table{Caption: "The stable rule, on " + r.Stable[0].String(), Head: []string{"q", "Rounds", "Wrong", "0.39^q", "Estimated"}}
	for _, row := range r.Stable {
		stable.Add("%v\t%.1f\t%s\t%.2f%%\t%.2f%%", row.Parameter, row.Rounds, row.Wrong.Percent(), 100*math.Pow(-math.Expm1(-0.5), row.Parameter), 100*row.Doubt)
	}
	disjoint := render.Table{Caption: "The disjoint rule, on disjoint sets", Head: []string{"Set size", "c", "Rounds", "Wrong"}}
	for _, row := range r.Disjoint {
		disjoint.Add("%d\t%v\t%.1f\t%s", row.Mine, row.Parameter, row.Rounds, row.Wrong.Percent())
	}
	q := wholeNumbers(1, len(r.Stable))
	q.Label = "q"
	first := r.Stable[0]
	middle := r.Stable[len(r.Stable)/2-1]
	last := r.Stable[len(r.Stable)-1]
	finding := fmt.Sprintf("At its worst the stable rule is wrong %.1f%% of the time at q = %v, %.2f%% at q = %v and %.2f%% at q = %v.",
		100*first.Wrong.Value, first.Parameter, 100*middle.Wrong.Value, middle.Parameter, 100*last.Wrong.Value, last.Parameter)
	return finding, render.Section{
		Heading: "How often the rules without proof are wrong",
		Text: []string{"The paper does not analyse the stable rule. Its result is wrong if the client keeps a stranger. The worst case is " +
			"one stranger among equal sets, which survives a round with chance 1 − e^(−½) = 0.39. Each session estimates its own chance of being wrong, and the mean of that is shown too."},
		Tables: []render.Table{stable, disjoint},
		Charts: []render.Chart{{Title: stable.Caption, X: q, Y: render.Axis{Label: "chance of a wrong result", Log: true}, Series: []render.Series{
			render.WithPoints(render.Series{Name: "measured"}, r.Stable, func(row errorRate) render.Point { return render.EstimateAt(row.Parameter, row.Wrong) }),
			render.WithPoints(render.Series{Name: "the sessions' own estimate", Color: 1, Predicted: true}, r.Stable, func(row errorRate) render.Point { return render.Point{X: row.Parameter, Y: row.Doubt} }),
		}}},
	}
}

func (r *Results) estimator() (string, render.Section) {
	const shown = 4
	table := render.Table{Caption: "On " + r.Estimator[0].String(), TextColumns: 1, Head: []string{"Weight of round i", "Rounds", "Bias", "RMS error"}}
	chart := render.Chart{Title: table.Caption, X: wholeNumbers(1, 6), Y: render.Axis{Label: "RMS error in elements", Log: true}}
	var compared []estimatorRow
	for rows := range slices.Chunk(r.Estimator, len(r.Estimator)/len(weightings)) {
		chart.Series = append(chart.Series, render.WithPoints(render.Series{Name: rows[0].Weights, Color: len(chart.Series), Joined: true}, rows,
			func(row estimatorRow) render.Point { return render.EstimateAt(float64(row.Rounds), row.Error) }))
		compared = append(compared, rows[shown-1])
		for _, row := range rows {
			if row.Rounds%2 == 0 {
				table.Add("%s\t%d\t%s\t%s", row.Weights, row.Rounds, row.Bias.Text(2), row.Error.Text(2))
			}
		}
	}
	best := slices.MinFunc(compared, func(a, b estimatorRow) int { return cmp.Compare(a.Error.Value, b.Error.Value) })
	finding := fmt.Sprintf("After %d rounds the overlap is best estimated with weights of %s: an error of %.1f elements and a bias of %s, where equal weights err by %.1f.",
		shown, best.Weights, best.Error.Value, best.Bias.Text(2), compared[0].Error.Value)
	return finding, render.Section{
		Heading: "The weights of the estimate",
		Text: []string{"The cost rule needs the size of the intersection, and the paper leaves the weights of its least-squares estimate open. " +
			"A round's noise comes from its strangers, so later rounds deserve more. The cost rule uses " + weightsInUse + ", which needs no constant to suit the sets."},
		Tables: []render.Table{table}, Charts: []render.Chart{chart},
	}
}

// tables names the kind of tables that the row was measured with.
func (t tradeOff) tables() string {
	if t.Shrink {
		return "shrinking"
	}
	return "fixed"
}

func (r *Results) tradeOffs() (string, render.Section) {
	s := render.Section{Heading: "Bits against rounds", Text: []string{
		"Disjoint sets, with all protocol bits in both directions, for each of the n + m keys. The paper mentions tables that shrink with the " +
			"candidates, for O(n) bits in all, and does not pursue them.",
	}}
	add := func(caption string, rows []tradeOff, x render.Axis, at func(tradeOff) float64) {
		table := render.Table{Caption: caption, TextColumns: 1, Head: []string{"Tables", "Set size", "N ÷ keys", "Rounds", "Bits a key"}}
		chart := render.Chart{Title: caption, X: x, Y: render.Axis{Label: "bits a key"}}
		for half := range slices.Chunk(rows, len(rows)/2) {
			for _, row := range half {
				table.Add("%s\t%s\t%v\t%s\t%s", row.tables(), comma(row.N), row.TableSize, row.Rounds.Text(2), row.BitsPerKey.Text(2))
			}
			chart.Series = append(chart.Series, render.WithPoints(render.Series{Name: half[0].tables(), Color: 2 * len(chart.Series), Joined: true}, half,
				func(row tradeOff) render.Point { return render.EstimateAt(at(row), row.BitsPerKey) }))
		}
		s.Tables = append(s.Tables, table)
		s.Charts = append(s.Charts, chart)
	}
	add("Other table sizes", r.Sizes, render.Axis{Label: "rounds", Log: true}, func(row tradeOff) float64 { return row.Rounds.Value })
	add("Growth with the sets", r.Growth, render.Axis{Label: "keys on each side", Log: true}, func(row tradeOff) float64 { return float64(row.N) })
	fixed := r.Growth[len(r.Growth)/2-1]
	shrinking := r.Growth[len(r.Growth)-1]
	finding := fmt.Sprintf("On %s keys a side, shrinking tables take %.1f bits a key and %.1f rounds, where fixed ones take %.1f bits and %.1f rounds.",
		comma(fixed.N), shrinking.BitsPerKey.Value, shrinking.Rounds.Value, fixed.BitsPerKey.Value, fixed.Rounds.Value)
	return finding, s
}
