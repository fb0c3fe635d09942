package published

import (
	"flag"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/report"
)

var update = flag.Bool("update", false, "write the published run's figures into the docs")

const root = "../../../"

func publishedReport(t *testing.T) *render.Document {
	t.Helper()
	run, err := Run()
	if err != nil {
		t.Fatal(err)
	}
	return report.Document(run)
}

// checkFile fails unless the file matches what it should hold, or with -update writes that.
func checkFile(t *testing.T, path, want string, matches func(got, want string) bool) {
	t.Helper()
	if *update {
		if err := os.WriteFile(root+path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(root + path)
	if err != nil {
		t.Fatalf("%v; run this test with -update", err)
	}
	if !matches(string(got), want) {
		t.Errorf("%s does not quote the published run; run this test with -update", path)
	}
}

// checkBlock is checkFile for the marked block of a page.
func checkBlock(t *testing.T, path, block string) {
	t.Helper()
	const begin, end = "<!-- from scripts/publish -->\n", "<!-- end -->\n"
	page, err := os.ReadFile(root + path)
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, marked := strings.Cut(rest, end)
	if !marked {
		t.Fatalf("%s has no marked block: %v", path, err)
	}
	checkFile(t, path, before+begin+block+end+after, func(got, want string) bool { return got == want })
}

// figure returns what one of the report's tables shows for a workload and a method.
func figure(t *testing.T, d *render.Document, heading, caption, workload, method string) string {
	t.Helper()
	for _, section := range d.Sections {
		for _, table := range section.Tables {
			row := slices.IndexFunc(table.Rows, func(row []string) bool { return row[0] == workload })
			column := slices.Index(table.Head, method)
			if section.Heading == heading && table.Caption == caption && row >= 0 && column >= 0 {
				return strings.Replace(table.Rows[row][column], "†", "about", 1)
			}
		}
	}
	t.Fatalf("the published run lacks the %s of %s on %s", heading, method, workload)
	return ""
}

func TestTheReadmeQuotesThePublishedRun(t *testing.T) {
	d := publishedReport(t)
	naive := methods.NameOf(methods.Naive)
	table := render.Table{TextColumns: 1, Head: []string{"The two sets", "Bytes with setmeet", "Bytes to send both sets", "Time with setmeet", "Time to send both sets"}}
	for _, row := range []struct{ workload, inWords string }{
		{"disjoint", "100,000 keys each, none shared"},
		{"half", "100,000 keys each, half shared"},
		{"high", "100,000 keys each, 99% shared"},
		{"near", "A million keys each, all but 100 shared"},
		{"us-uk", "The American and British word lists"},
	} {
		table.Rows = append(table.Rows, []string{
			row.inWords,
			figure(t, d, "Bytes", "", row.workload, methods.NameOf(methods.ForBytes)),
			figure(t, d, "Bytes", "", row.workload, naive),
			figure(t, d, "Latency", "On wan", row.workload, methods.NameOf(methods.ForTime)),
			figure(t, d, "Latency", "On wan", row.workload, naive),
		})
	}
	// The README has only the first columns of the report's advice, without their small print.
	advice := d.Opening.Tables[0]
	brief := render.Table{TextColumns: 2, Head: advice.Head[:4]}
	for i, row := range advice.Rows {
		brief.Decorate(0, advice.Decorations[[2]int{i, 0}])
		brief.Decorate(1, advice.Decorations[[2]int{i, 1}])
		brief.Rows = append(brief.Rows, row[:4])
	}
	const between = "The next table holds setmeet against the best of the [baselines](docs/performance.md#what-was-measured), such as sending a hash of each key.\n" +
		"Each figure is the median over all the pairs of sets.\n"
	checkBlock(t, "README.md", "\n"+table.Markdown()+"\n"+between+"\n"+brief.Markdown()+"\n")
}

var wordListTraffic = regexp.MustCompile(`[0-9]+ kB of traffic`)

func TestTheReadmesExampleQuotesThePublishedRun(t *testing.T) {
	shown := figure(t, publishedReport(t), "Bytes", "", "us-uk", methods.NameOf(methods.ForBytes))
	bytes, err := strconv.ParseFloat(strings.ReplaceAll(shown, ",", ""), 64)
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(root + "README.md")
	if !wordListTraffic.Match(page) {
		t.Fatalf("the README does not give the word lists' traffic: %v", err)
	}
	want := wordListTraffic.ReplaceAllString(string(page), fmt.Sprintf("%.0f kB of traffic", bytes/1000))
	checkFile(t, "README.md", want, func(got, want string) bool { return got == want })
}

// runRemark matches the notes on single workloads and joined runs. The page says each once, in its own words.
var runRemark = regexp.MustCompile(`just to send|is joined to it`)

func TestThePerformancePageQuotesThePublishedRun(t *testing.T) {
	d := publishedReport(t)
	d.Sections = slices.DeleteFunc(d.Sections, func(s render.Section) bool { return s.Heading == "Every cell" })
	for i := range d.Sections {
		d.Sections[i].Text = slices.DeleteFunc(d.Sections[i].Text, runRemark.MatchString)
	}
	d.Opening.Text = nil // The page has an introduction of its own.
	var text strings.Builder
	if err := d.Markdown(&text); err != nil {
		t.Fatal(err)
	}
	_, withoutTitle, _ := strings.Cut(text.String(), "\n\n")
	checkBlock(t, "docs/performance.md", withoutTitle)
}

func imageOf(t *testing.T, c render.Chart) string {
	t.Helper()
	image, err := c.Image()
	if err != nil {
		t.Fatal(err)
	}
	return image
}

var number = regexp.MustCompile(`-?[0-9]+(\.[0-9]+)?`)

// sameChart lets numbers differ in their last digit, since a coordinate may round
// otherwise on another processor. All else must be equal.
func sameChart(got, want string) bool {
	if !slices.Equal(number.Split(got, -1), number.Split(want, -1)) {
		return false
	}
	return slices.EqualFunc(number.FindAllString(got, -1), number.FindAllString(want, -1), func(a, b string) bool {
		x, _ := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return math.Abs(x-y) < 0.015
	})
}

func TestTheChartShowsThePublishedRun(t *testing.T) {
	sections := publishedReport(t).Sections
	at := slices.IndexFunc(sections, func(s render.Section) bool { return s.Heading == "Bytes" })
	chart := sections[at].Charts[0]
	want := imageOf(t, chart)
	checkFile(t, "docs/bytes.svg", want, sameChart)

	chart.Series[0].Points[0].Y *= 1.01
	if sameChart(imageOf(t, chart), want) || sameChart("", want) {
		t.Error("a chart that is stale or empty would pass")
	}
}
