package report

import (
	"io"
	"strings"
	"testing"
)

func TestTextStaysText(t *testing.T) {
	const hostile = "<img src=x onerror=alert(1)> [a](http://b) |\t\x1b[2J\n# *c*"
	table := Table{Caption: hostile, Words: 1, Head: []string{hostile, "n"}}
	table.Add("%s\t%d%%", hostile, 7)
	axis := Axis{Label: hostile, Ticks: map[float64]string{1: hostile}}
	d := &Document{Title: hostile, Findings: []string{hostile}, Sections: []Section{{
		Heading: hostile, Text: []string{hostile}, Tables: []Table{table},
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
		{d.HTML, []string{"&lt;img src=x", "<td>7%", "var(--c0,"}, []string{"<img", "#0102"}},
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
