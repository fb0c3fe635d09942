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

// Site adds runs to the static site in dir, which keeps the run files of all that
// were added before, and renders every page anew.
func Site(dir string, runs ...*runfile.Run) error {
	if index, err := os.ReadFile(filepath.Join(dir, "index.html")); err == nil && !bytes.Contains(index, []byte(siteTitle)) {
		return fmt.Errorf("%s has an index.html of its own; choose another directory", dir)
	}
	all := map[string]*runfile.Run{}
	for _, r := range runs {
		all[fmt.Sprintf("runs/%s-%.4x", r.Started.UTC().Format("20060102-150405"), sha256.Sum256(r.JSON()))] = r
	}
	earlier, _ := fs.Glob(os.DirFS(dir), "runs/*.json") // the pattern is good
	for _, name := range earlier {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil {
			all[strings.TrimSuffix(name, ".json")], err = runfile.Parse(data)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
		}
	}
	pages := map[string]*bytes.Buffer{"index.html": {}}
	for stem, r := range all {
		for _, f := range Formats {
			if name := stem + "." + f.Name; !slices.Contains(earlier, name) {
				pages[name] = new(bytes.Buffer)
				if err := f.Write(pages[name], r); err != nil {
					return err
				}
			}
		}
	}
	if err := cmp.Or(history(all).HTML(pages["index.html"]), os.MkdirAll(filepath.Join(dir, "runs"), 0o777)); err != nil {
		return err
	}
	for name, content := range pages {
		if err := os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return nil
}

const siteTitle = "Benchmarks of setmeet"

func history(all map[string]*runfile.Run) *render.Document {
	stems := slices.SortedFunc(maps.Keys(all), func(a, b string) int { return cmp.Or(all[b].Started.Compare(all[a].Started), cmp.Compare(b, a)) })
	table := render.Table{Words: 4, Head: []string{"Report", "Label", "Commit", "Machine", "Cells"}}
	for _, stem := range stems {
		r := all[stem]
		table.Add("%s\t%s\t%s\t%d × %s\t%d", r.Started.Format("2006-01-02 15:04"), r.Label, shortCommit(r), r.Machine.Cores, r.Machine.CPU, len(r.Cells)+len(r.Locks))
		table.Links = append(table.Links, stem+".html")
	}
	findings := Document(all[stems[0]]).Findings
	// The charts are of intersections.
	stems = slices.DeleteFunc(stems, func(stem string) bool { return all[stem].Kind == runfile.Lock })
	latest := gridOf(new(runfile.Run))
	if len(stems) > 0 {
		latest = gridOf(all[stems[0]])
	}
	s := render.Section{Heading: "History", Tables: []render.Table{table}, Text: []string{
		"The findings above are the latest run's. Beside each report, under the same name, are its .json, .csv, .md and .benchfmt.",
	}}
	axis := render.Axis{Label: "runs, oldest first", Ticks: map[float64]string{1: "1", float64(len(stems)): fmt.Sprint(len(stems))}}
	bytes := render.Chart{Title: "Bytes of auto-bytes", X: axis, Y: bytesAxis}
	times := render.Chart{Title: "Latency of auto on wan", X: axis, Y: latencyAxis}
	for color, w := range latest.main()[:min(len(latest.main()), 8)] {
		used, took := render.Series{Name: w.Name, Color: color, Joined: true}, render.Series{Name: w.Name, Color: color, Joined: true}
		for age, stem := range slices.Backward(stems) {
			g, x := gridOf(all[stem]), float64(len(stems)-age)
			if c := g.forBytes(w.Name, "auto-bytes"); c != nil {
				used.Points = append(used.Points, render.Point{X: x, Y: bytesUsed.median(c)})
			}
			if c := g.at(w.Name, "auto", "wan"); c != nil {
				took.Points = append(took.Points, render.Point{X: x, Y: latency.median(c)})
			}
		}
		bytes.Series, times.Series = append(bytes.Series, used), append(times.Series, took)
	}
	if len(stems) > 1 {
		s.Charts = []render.Chart{bytes, times}
	}
	return &render.Document{Title: siteTitle, Findings: findings, Sections: []render.Section{s}}
}
