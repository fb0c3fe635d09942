package lavault

import (
	"fmt"
	"math"
	"slices"

	"github.com/setmeet/setmeet/bench/internal/render"
)

func (r *Results) variants() (string, render.Section) {
	table := render.Table{Head: []string{"Nodes", "Load nρ", "Messages", "Second variant", "Ratio", "Bits", "Second variant", "Its largest message"}}
	x := render.Axis{Label: "load nρ", Log: true}
	messages := render.Chart{Title: "Messages, second variant ÷ first", X: x, Y: render.Axis{Label: "ratio"}}
	bits := render.Chart{Title: "Bits, second variant ÷ first", X: x, Y: render.Axis{Label: "ratio", Log: true}}
	colors := []int{0, 2, 3, 4} // Colour 1 is kept for the paper's figure.
	var idle, busy variantRow
	for rows := range slices.Chunk(r.Variants, len(offered)) {
		idle = rows[0]
		busy = rows[len(rows)-1]
		for _, row := range []variantRow{idle, rows[len(rows)/2], busy} {
			table.Add("%s\t%.3g\t%.2f\t%.2f\t%.2f\t%.1f\t%.1f\t%s", comma(row.N), row.offered(), row.Messages[0], row.Messages[1], row.ratio(), row.Bits[0], row.Bits[1], comma(row.Largest[1]))
		}
		look := render.Series{Name: comma(idle.N) + " nodes", Color: colors[len(bits.Series)%len(colors)], Joined: true}
		messages.Series = append(messages.Series, render.WithPoints(look, rows, func(row variantRow) render.Point { return render.Point{X: row.offered(), Y: row.ratio()} }))
		bits.Series = append(bits.Series, render.WithPoints(look, rows, func(row variantRow) render.Point { return render.Point{X: row.offered(), Y: row.Bits[1] / row.Bits[0]} }))
	}
	messages.Series = append(messages.Series, render.WithPoints(printed, offered, func(x float64) render.Point { return render.Point{X: x, Y: 0.4} }))
	finding := fmt.Sprintf("The second variant's factor of 0.4 depends on load: among %s nodes it is %.2f when idle and %.2f when saturated, where it sends %.1f times the bits. "+
		"Contention adds up to %.0f%% to the first variant's H(n−1).", comma(busy.N), idle.ratio(), busy.ratio(), busy.Bits[1]/busy.Bits[0],
		100*most(r.Variants, func(row variantRow) float64 { return row.Messages[0]/harmonic(row.N-1, 1) - 1 }))
	return finding, render.Section{
		Heading: "The second variant: a queue in the token",
		Text: []string{
			"The paper says that this variant sends 0.4 times the messages, with a token of O(n log n) bits, and gives no algorithm. In this reconstruction a node that wants " +
				"the lock keeps the requests that reach it; on leaving it sends them with the token, and points at the last of them.",
			"Figures are for one entry, under the next section's model with δ = 0.1. A message has one bit for its kind, and log₂ n for each node that it names.",
		},
		Tables: []render.Table{table}, Charts: []render.Chart{messages, bits},
	}
}

func (r *Results) waits() (string, render.Section) {
	s := render.Section{Heading: "Section 3: the waiting time", Text: []string{
		"An idle node asks at the Poisson rate ρ and stays inside for σ = 1, and every message takes δ. The wait is from request to entry.",
		"Equation 10 takes the queue's time averages for what a request finds, and leaves δ out of the service time. Light load gives δ·H(n−1), and saturation " +
			"n(σ+δ) − σ − 1/ρ. With δ = 0 the lock is Takács' queue with n sources. Theorem 3.1 is taken with e^(−1/ρ), as in its proof, for the e^(1/ρ) that it prints.",
	}}
	table := render.Table{Head: []string{"Nodes", "δ", "ρ", "Wait", "Equation 10", "Theorem 3.1", "Light", "Saturated", "Takács"}}
	figure := func(value float64) string {
		if value == 0 {
			return "–"
		}
		return fmt.Sprintf("%.3f", value)
	}
	for _, row := range r.Waits {
		table.Add("%d\t%v\t%v\t%s\t%.3f\t%.3f\t%s\t%s\t%s", row.N, row.Delay, row.Rate, row.Wait.Text(3), row.Equation10, row.Theorem31, figure(row.Light), figure(row.Saturated), figure(row.Takacs))
	}
	s.Tables = []render.Table{table}
	var takacsError float64
	// The rows with the same delay make one chart.
	for rest := r.Curves; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].Delay == rest[0].Delay {
			end++
		}
		rows := rest[:end]
		rest = rest[end:]
		better := corrected
		better.Name = "the larger limit"
		formula := func(row waitRow) float64 { return max(row.Light, row.Saturated) }
		if rows[0].Delay == 0 {
			better.Name = "Takács"
			formula = func(row waitRow) float64 { return row.Takacs }
			takacsError = most(rows, func(row waitRow) float64 { return math.Abs(row.Wait.Value/row.Takacs - 1) })
		}
		s.Charts = append(s.Charts, render.Chart{
			Title: fmt.Sprintf("%d nodes, δ = %v", rows[0].N, rows[0].Delay), X: render.Axis{Label: "ρ", Log: true}, Y: render.Axis{Label: "wait", Log: true},
			Series: []render.Series{
				render.WithPoints(measured, rows, func(row waitRow) render.Point { return render.EstimateAt(row.Rate, row.Wait) }),
				render.WithPoints(printed, rows, func(row waitRow) render.Point { return render.Point{X: row.Rate, Y: row.Equation10} }),
				render.WithPoints(better, rows, func(row waitRow) render.Point { return render.Point{X: row.Rate, Y: formula(row)} }),
			},
		})
	}
	all := slices.Concat(r.Waits, r.Curves)
	above := 0
	for _, row := range all {
		if row.Wait.Low > row.Theorem31 {
			above++
		}
	}
	finding := fmt.Sprintf("The wait is from %.2f to %.1f times what equation 10 gives, and above Theorem 3.1's bound in %d of %d settings. Without delay, Takács' formula is within %.1f%%.",
		1/most(all, func(row waitRow) float64 { return row.Equation10 / row.Wait.Value }), most(all, func(row waitRow) float64 { return row.Wait.Value / row.Equation10 }),
		above, len(all), 100*takacsError)
	return finding, s
}
