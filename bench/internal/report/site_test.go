package report

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var siteLink = regexp.MustCompile(`href="([^#"]+)"`)

// reachable returns the files to which a site's links lead from one page, in any number of steps.
func reachable(t *testing.T, site fs.FS, start string) map[string]bool {
	t.Helper()
	found := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if found[name] {
			return
		}
		found[name] = true
		content, err := fs.ReadFile(site, name)
		if err != nil {
			t.Error(err)
		}
		for _, link := range siteLink.FindAllSubmatch(content, -1) {
			visit(path.Join(path.Dir(name), string(link[1])))
		}
	}
	visit(start)
	return found
}

func TestASiteKeepsItsRunsAndLinksThem(t *testing.T) {
	dir := t.TempDir()
	entries := entriesOf(runOf(1000, 4, 100), runOf(2000, 4, 100), lockRun())
	for _, e := range append(entries, entries[0]) {
		e.Run.Format = 1
		if err := Site(dir, e.Run); err != nil {
			t.Fatal(err)
		}
	}
	site := os.DirFS(dir)
	pages, _ := fs.Glob(site, "runs/*.html")
	if len(pages) != 3 {
		t.Fatalf("got %v", pages)
	}
	for _, start := range append(pages, "index.html") {
		if found := reachable(t, site, start); len(found) != 2+len(pages)*len(Formats) {
			t.Errorf("%s leads only to %v", start, found)
		}
	}
	middle, _ := fs.ReadFile(site, pages[1])
	for _, want := range []string{path.Base(pages[0]) + `">Previous`, path.Base(pages[2]) + `">Next`, `.csv">CSV`, `.md">Markdown`} {
		if !strings.Contains(string(middle), want) {
			t.Errorf("the middle page lacks %s", want)
		}
	}
}

func TestASiteReplacesNoOtherFile(t *testing.T) {
	for _, name := range []string{"index.html", "history.json"} {
		file := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(file, []byte("mine"), 0o666); err != nil {
			t.Fatal(err)
		}
		err := Site(filepath.Dir(file), runOf(1000, 4, 100))
		if content, _ := os.ReadFile(file); err == nil || string(content) != "mine" {
			t.Errorf("%s: got %v and %.50q", name, err, content)
		}
	}
}
