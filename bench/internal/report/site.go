package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// siteTitle also tells the site's index.html from someone else's, which must not be replaced.
const siteTitle = "Benchmarks of setmeet"

// Site adds runs to the static site in dir. The site keeps the run files of all that
// were added before, and every page is rendered anew from those.
func Site(dir string, runs ...*runfile.Run) error {
	index, err := os.ReadFile(filepath.Join(dir, "index.html"))
	if err == nil && !bytes.Contains(index, []byte(siteTitle)) {
		return fmt.Errorf("%s has an index.html of its own; choose another directory", dir)
	}
	// A stem is the path of a run's files within the site, without an extension.
	byStem := map[string]*runfile.Run{}
	for _, r := range runs {
		stem := fmt.Sprintf("runs/%s-%.4x", r.Started.UTC().Format("20060102-150405"), sha256.Sum256(r.JSON()))
		byStem[stem] = r
	}
	earlier, _ := fs.Glob(os.DirFS(dir), "runs/*.json") // Only a bad pattern can fail.
	for _, name := range earlier {
		path := filepath.Join(dir, name)
		r, err := readRun(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		byStem[strings.TrimSuffix(name, ".json")] = r
	}
	// Everything is rendered before anything is written, so that a bad run changes nothing.
	files, err := renderSite(byStem)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "runs"), 0o777); err != nil {
		return err
	}
	for name, content := range files {
		if slices.Contains(earlier, name) {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func readRun(path string) (*runfile.Run, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return runfile.Parse(data)
}

// renderSite returns the content of each of the site's files, by its path.
func renderSite(byStem map[string]*runfile.Run) (map[string][]byte, error) {
	files := map[string][]byte{}
	for stem, r := range byStem {
		for _, format := range Formats {
			var content bytes.Buffer
			if err := format.Write(&content, r); err != nil {
				return nil, err
			}
			files[stem+"."+format.Name] = content.Bytes()
		}
	}
	var index bytes.Buffer
	err := history(byStem).HTML(&index)
	files["index.html"] = index.Bytes()
	return files, err
}

// history returns the site's index: the latest run's findings, and a list of all runs.
func history(byStem map[string]*runfile.Run) *render.Document {
	newestFirst := slices.SortedFunc(maps.Keys(byStem), func(a, b string) int {
		return cmp.Or(byStem[b].Started.Compare(byStem[a].Started), cmp.Compare(b, a))
	})
	table := render.Table{TextColumns: 4, Head: []string{"Report", "Label", "Commit", "Machine", "Cells"}}
	var intersections []*grid
	for _, stem := range newestFirst {
		r := byStem[stem]
		table.Add("%s\t%s\t%s\t%d × %s\t%d", r.Started.Format("2006-01-02 15:04"), r.Label, shortCommit(r), r.Machine.Cores, r.Machine.CPU, len(r.Cells)+len(r.Locks))
		table.Links = append(table.Links, stem+".html")
		if r.Kind != runfile.Lock {
			intersections = append(intersections, gridOf(r))
		}
	}
	slices.Reverse(intersections)
	section := render.Section{
		Heading: "History",
		Text:    []string{"The findings above are the latest run's. Beside each report, under the same name, are its .json, .csv, .md and .benchfmt."},
		Charts:  historyCharts(intersections),
		Tables:  []render.Table{table},
	}
	latest := byStem[newestFirst[0]]
	return &render.Document{Title: siteTitle, Findings: Document(latest).Findings, Sections: []render.Section{section}}
}

// historyCharts follows up to eight of the latest run's workloads through the runs,
// which come oldest first.
func historyCharts(runs []*grid) []render.Chart {
	if len(runs) < 2 {
		return nil
	}
	axis := render.Axis{Label: "runs, oldest first", Ticks: map[float64]string{1: "1", float64(len(runs)): fmt.Sprint(len(runs))}}
	bytesChart := render.Chart{Title: "Bytes of " + bytesMethod, X: axis, Y: bytesAxis}
	latencyChart := render.Chart{Title: "Latency of " + timeMethod + " on wan", X: axis, Y: latencyAxis}
	workloads := runs[len(runs)-1].mainWorkloads()
	for color, w := range workloads[:min(len(workloads), 8)] {
		bytesLine := render.Series{Name: w.Name, Color: color, Joined: true}
		latencyLine := bytesLine
		for i, g := range runs {
			x := float64(i + 1)
			if c := g.forBytes(w.Name, bytesMethod); c != nil {
				bytesLine.Points = append(bytesLine.Points, render.Point{X: x, Y: bytesUsed.median(c)})
			}
			if c := g.at(w.Name, timeMethod, "wan"); c != nil {
				latencyLine.Points = append(latencyLine.Points, render.Point{X: x, Y: latency.median(c)})
			}
		}
		bytesChart.Series = append(bytesChart.Series, bytesLine)
		latencyChart.Series = append(latencyChart.Series, latencyLine)
	}
	return []render.Chart{bytesChart, latencyChart}
}
