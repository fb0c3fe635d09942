package frontend

import (
	"bytes"
	"fmt"
	"html"
	"io/fs"
	"regexp"
	"strings"
)

// DemoMark is in each page of the static demo, and tells its script that there is no server.
const DemoMark = "<body data-static>"

// demoPages are those that need no server.
var demoPages = []struct{ name, title string }{{"index.html", "Demo"}, {"diff.html", "Diff"}}

var navigation = regexp.MustCompile(`<nav aria-label="Site">.*</nav>`)

// StaticDemo returns the files of a demo that runs on any web server, by their paths.
// Its pages link to the benchmarks at the given address.
func StaticDemo(benchmarks string) map[string][]byte {
	files := map[string][]byte{}
	// Embedded files cannot fail to be listed or read.
	_ = fs.WalkDir(Files, "static", func(full string, entry fs.DirEntry, _ error) error {
		name := strings.TrimPrefix(full, "static/")
		isNeeded := name == "setmeet.js" || strings.HasPrefix(name, "peer/") || strings.HasPrefix(name, "page/")
		if isNeeded && !entry.IsDir() {
			files[name], _ = Files.ReadFile(full)
		}
		return nil
	})
	for _, page := range demoPages {
		content, _ := Files.ReadFile("static/" + page.name)
		content = navigation.ReplaceAllLiteral(content, demoNavigation(page.name, benchmarks))
		content = bytes.Replace(content, []byte("</head>"), []byte(`<script defer src="page/fromdisk.js"></script></head>`), 1)
		files[page.name] = bytes.Replace(content, []byte("<body>"), []byte(DemoMark), 1)
	}
	return files
}

// demoNavigation links to the pages by their files' names, which every web server knows.
func demoNavigation(current, benchmarks string) []byte {
	links := []byte(`<nav aria-label="Site">`)
	for _, page := range demoPages {
		mark := ""
		if page.name == current {
			mark = ` aria-current="page"`
		}
		links = fmt.Appendf(links, `<a href="%s"%s>%s</a>`, page.name, mark, page.title)
	}
	return fmt.Appendf(links, `<a href="%s">Benchmarks</a></nav>`, html.EscapeString(benchmarks))
}
