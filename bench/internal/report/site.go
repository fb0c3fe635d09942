package report

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/frontend"
)

// siteTitle also tells the site's index.html from someone else's, which must not be replaced.
const siteTitle = "Benchmarks of setmeet"

// historyStart does the same for history.json.
const historyStart = `{"runs":[{"id":"runs/`

// demoPage is the start of the live demo, which has a directory to itself.
const demoPage = "demo/index.html"

// Site adds runs to the static site in dir. The site keeps the run files of all that
// were added before, and every page is rendered anew from those.
func Site(dir string, runs ...*runfile.Run) error {
	marks := map[string]string{
		"index.html":     siteTitle,
		"history.json":   historyStart,
		demoPage:         frontend.DemoMark,
		"demo/diff.html": frontend.DemoMark,
	}
	for name, mark := range marks {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err == nil && !bytes.Contains(content, []byte(mark)) {
			return fmt.Errorf("%s has its own %s; choose another directory", dir, name)
		}
	}
	// A stem is the path of a run's files within the site, without an extension.
	byStem := map[string]*runfile.Run{}
	for _, r := range runs {
		stem := fmt.Sprintf("runs/%s-%.4x", r.Started.UTC().Format("20060102-150405"), sha256.Sum256(r.JSON()))
		byStem[stem] = r
	}
	earlier, _ := fs.Glob(os.DirFS(dir), "runs/*.json") // Only a bad pattern can fail.
	for _, name := range earlier {
		file := filepath.Join(dir, name)
		r, err := readRun(file)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		byStem[strings.TrimSuffix(name, ".json")] = r
	}
	// Everything is rendered before anything is written, so that a bad run changes nothing.
	files, err := renderSite(byStem)
	if err != nil {
		return err
	}
	for name, content := range frontend.StaticDemo("../index.html") {
		files[path.Join(path.Dir(demoPage), name)] = content
	}
	for name, content := range files {
		if slices.Contains(earlier, name) {
			continue
		}
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(file, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}

func readRun(file string) (*runfile.Run, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return runfile.Parse(data)
}

// siteFormats are the files that stand beside a run's page, by what a link calls them.
var siteFormats = []struct{ text, name string }{{"Markdown", "md"}, {"CSV", "csv"}, {"benchfmt", "benchfmt"}, {"JSON", "json"}}

// formatLinks returns a link to each of the files whose addresses begin with the stem.
func formatLinks(stem string) []render.Link {
	var links []render.Link
	for _, format := range siteFormats {
		links = append(links, render.Link{Text: format.text, Address: stem + "." + format.name})
	}
	return links
}

// addressOf escapes a path, since a run file that someone has put in the site may have any name.
func addressOf(name string) string { return (&url.URL{Path: name}).String() }

// renderSite returns the content of each of the site's files, by its path.
func renderSite(byStem map[string]*runfile.Run) (map[string][]byte, error) {
	var entries []Entry
	for _, stem := range slices.Sorted(maps.Keys(byStem)) {
		entries = append(entries, Entry{ID: stem, Link: addressOf(stem) + ".html", Run: byStem[stem]})
	}
	history := NewHistory(entries, Filter{})
	index := history.document(func(r historyRun) []render.Link { return formatLinks(addressOf(r.ID)) })
	index.Title = siteTitle
	index.Links = []render.Link{{Text: "Live demo", Address: demoPage}, {Text: "The history as JSON", Address: "history.json"}}
	writers := map[string]func(io.Writer) error{
		"index.html":   index.HTML,
		"history.json": func(w io.Writer) error { return json.NewEncoder(w).Encode(history) },
	}
	for i, summary := range history.Runs {
		r := byStem[summary.ID]
		for _, format := range Formats {
			writers[summary.ID+"."+format.Name] = func(w io.Writer) error { return format.Write(w, r) }
		}
		writers[summary.ID+".html"] = func(w io.Writer) error {
			page := Document(r)
			page.Links = pageLinks(history.Runs, i)
			return page.HTML(w)
		}
	}
	files := map[string][]byte{}
	for name, write := range writers {
		var content bytes.Buffer
		if err := write(&content); err != nil {
			return nil, err
		}
		files[name] = content.Bytes()
	}
	return files, nil
}

// pageLinks returns the links on the page of runs[i]: to the index, the demo, its neighbours in time and its other formats.
func pageLinks(runs []historyRun, i int) []render.Link {
	sibling := func(r historyRun) string { return addressOf(path.Base(r.ID)) }
	links := []render.Link{{Text: "All runs", Address: "../index.html"}, {Text: "Live demo", Address: "../" + demoPage}}
	if i > 0 {
		links = append(links, render.Link{Text: "Previous run", Address: sibling(runs[i-1]) + ".html"})
	}
	if i+1 < len(runs) {
		links = append(links, render.Link{Text: "Next run", Address: sibling(runs[i+1]) + ".html"})
	}
	return append(links, formatLinks(sibling(runs[i]))...)
}
