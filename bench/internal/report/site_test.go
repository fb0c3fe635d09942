package report

import (
	"io/fs"
	"maps"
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
			target := string(link[1])
			if strings.HasSuffix(target, "/") {
				target += "index.html"
			}
			visit(path.Join(path.Dir(name), target))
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
		found := reachable(t, site, start)
		if !found[demoPage] {
			t.Errorf("%s does not lead to the demo", start)
		}
		maps.DeleteFunc(found, func(name string, _ bool) bool { return strings.HasPrefix(name, "demo/") })
		if len(found) != 2+len(pages)*len(Formats) {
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
	for _, name := range []string{"index.html", "history.json", demoPage} {
		dir := t.TempDir()
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte("mine"), 0o666); err != nil {
			t.Fatal(err)
		}
		err := Site(dir, runOf(1000, 4, 100))
		if content, _ := os.ReadFile(file); err == nil || string(content) != "mine" {
			t.Errorf("%s: got %v and %.50q", name, err, content)
		}
	}
}
