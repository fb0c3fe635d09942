package render

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot"
)

func TestTextStaysText(t *testing.T) {
	const hostile = "<img src=x onerror=alert(1)> [a](http://b) |\t\x1b[2J\n# *c*"
	table := Table{Caption: hostile, TextColumns: 1, Head: []string{hostile, "n"}}
	table.Add("%s\t%d%%", hostile, 7)
	decorated := Table{Caption: hostile, Folded: true, Cards: true, Head: []string{hostile}, Groups: []Group{{hostile, 1}}}
	decorated.Decorate(0, Decoration{Code: true, Note: hostile, Links: []Link{{hostile, hostile}}})
	decorated.Add("%s", hostile)
	bars := &Bars{Title: hostile, Measures: []string{hostile}, Groups: []BarGroup{{Name: hostile, Rows: []BarRow{{hostile, hostile, []Bar{{1, hostile}}}}}}}
	axis := Axis{Label: hostile, Ticks: map[float64]string{1: hostile}}
	d := &Document{Title: hostile, Findings: []string{hostile}, Sections: []Section{{
		Heading: hostile, Text: []string{hostile}, Items: []string{hostile}, Notes: []string{hostile}, Bars: bars, Tables: []Table{table, decorated},
		Charts: []Chart{
			{Title: hostile, X: axis, Y: axis, Series: []Series{{Name: hostile, Points: []Point{{X: 1, Y: 1}}}}},
			{X: Axis{Log: true}, Y: Axis{Log: true}, Series: []Series{{Points: []Point{{X: 1}}}}},
		},
	}}}
	for _, c := range []struct {
		write        func(io.Writer) error
		want, absent []string
	}{
		{d.Text, []string{"<img src=x", "  7%\n"}, []string{"\x1b", "\t", "\n# "}},
		{d.HTML, []string{"&lt;img src=x", "<td>7%", "var(--c0)"}, []string{"<img", "#0102"}},
		{d.Markdown, []string{`\<img src=x onerror=alert(1)\> \[a\](http\://b) \|`, `\*c\* | 7% |`}, []string{" <img", "\x1b", "\n# *"}},
	} {
		var out strings.Builder
		if err := c.write(&out); err != nil {
			t.Fatal(err)
		}
		for _, text := range c.want {
			if !strings.Contains(out.String(), text) {
				t.Errorf("no %q in\n%s", text, &out)
			}
		}
		for _, text := range c.absent {
			if strings.Contains(out.String(), text) {
				t.Errorf("%q in\n%s", text, &out)
			}
		}
	}
}

func TestMarkdownHasNoEmojiAndNoLinks(t *testing.T) {
	if got := literal("Bytes: :smile:+1: :_a: WWW.x.com www.x.com"); got != `Bytes: \:smile\:+1: \:\_a: WWW\.x.com www\.x.com` {
		t.Error(got)
	}
}

func TestEveryLogAxisHasTicks(t *testing.T) {
	for least := 0.01; least < 1e4; least *= 1.13 {
		for _, span := range []float64{1.44, 2, 4, 9.9, 10, 199, 201} {
			ticks := slices.DeleteFunc(Axis{Log: true}.ticks(least, least*span), func(tick plot.Tick) bool {
				return tick.IsMinor() || tick.Value < least || tick.Value > least*span
			})
			if len(ticks) < 2 {
				t.Errorf("%v to %v has %v", least, least*span, ticks)
			}
		}
	}
}

func TestSeriesDifferWithoutTheirColours(t *testing.T) {
	colour := regexp.MustCompile(`--c[0-9]\)`)
	var all []Series
	for color := range paletteSize {
		all = append(all, Series{Color: color, Joined: true}, Series{Color: color, Joined: true, Hollow: true})
	}
	for color := range len(predictedDashes) {
		all = append(all, Series{Color: color, Predicted: true})
	}
	seen := map[string]bool{}
	for _, s := range all {
		s.Points = []Point{{X: 1, Y: 1}, {X: 2, Y: 2}}
		svg, err := (&Chart{Series: []Series{s}}).SVG()
		for _, drawing := range []string{svg, s.key()} {
			drawing = colour.ReplaceAllString(drawing, "")
			if err != nil || seen[drawing] {
				t.Errorf("%+v looks like an earlier series; %v", s, err)
			}
			seen[drawing] = true
		}
	}
}

func TestManySeriesAllDiffer(t *testing.T) {
	seen := map[string]bool{}
	for color := range 24 {
		c := Chart{Series: []Series{{Color: color, Joined: true, Points: []Point{{X: 1, Y: 1}, {X: 2, Y: 2}}}}}
		svg, err := c.SVG()
		if err != nil || seen[svg] {
			t.Errorf("series %d looks like an earlier one; %v", color, err)
		}
		seen[svg] = true
	}
}
