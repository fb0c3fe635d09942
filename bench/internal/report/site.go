package report

import (
	"bytes"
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

// history returns the site's index.
func history(byStem map[string]*runfile.Run) *render.Document {
	var entries []Entry
	for _, stem := range slices.Sorted(maps.Keys(byStem)) {
		entries = append(entries, Entry{ID: stem, Link: stem + ".html", Run: byStem[stem]})
	}
	d := NewHistory(entries, Filter{}).Document()
	d.Title = siteTitle
	return d
}
