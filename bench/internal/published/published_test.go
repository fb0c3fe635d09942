package published

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/report"
)

var update = flag.Bool("update", false, "write the published run's figures into the docs")

// standalone gives a chart the title, legend and background that a report's page would.
func standalone(t *testing.T, c render.Chart) string {
	svg, err := c.SVG()
	if err != nil {
		t.Fatal(err)
	}
	var legend strings.Builder
	for i, s := range c.Series {
		fmt.Fprintf(&legend, `<text x="550" y="%d" fill="%s">%s %s</text>`, 60+24*i, s.Paint(), map[bool]string{true: "--", false: "●"}[s.Predicted], s.Name)
	}
	return `<svg xmlns="http://www.w3.org/2000/svg" width="670" height="385" font-family="Arial,sans-serif" font-size="14"><rect width="670" height="385" rx="8" fill="#fff"/>` +
		`<text x="14" y="26" font-weight="bold" fill="#1b2430">` + c.Title + `</text><g transform="translate(8 42)">` + svg + "</g>" + legend.String() + "</svg>\n"
}

func TestTheDocsQuoteThePublishedRun(t *testing.T) {
	run, err := Run()
	if err != nil {
		t.Fatal(err)
	}
	d := report.Document(run)
	chart, headline := standalone(t, d.Sections[0].Charts[0]), ""
	for _, finding := range d.Findings {
		if strings.HasPrefix(finding, "Bytes") || strings.HasPrefix(finding, "Time") && !strings.HasPrefix(finding, "Time on loopback") {
			headline += "- " + finding + "\n"
		}
	}
	d.Sections = slices.DeleteFunc(d.Sections, func(s render.Section) bool { return s.Heading == "Every cell" })
	var text strings.Builder
	if err := d.Markdown(&text); err != nil {
		t.Fatal(err)
	}
	_, figures, _ := strings.Cut(text.String(), "\n\n")

	const begin, end = "<!-- from scripts/publish -->\n", "<!-- end -->\n"
	for path, want := range map[string]string{"README.md": headline, "docs/performance.md": figures, "docs/bytes.svg": chart} {
		path = "../../../" + path
		got, _ := os.ReadFile(path) // a missing one differs
		if before, rest, marked := strings.Cut(string(got), begin); marked {
			_, after, _ := strings.Cut(rest, end)
			want = before + begin + want + end + after
		}
		switch {
		case *update:
			if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		// A chart's coordinates may round otherwise on another processor.
		case string(got) != want && !strings.HasSuffix(path, ".svg"):
			t.Errorf("%s does not quote the published run; run this test with -update", path)
		}
	}
}
