package api

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/frontend"
)

// These are the Content-Security-Policy headers. None lets a string be run as a script.
const (
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; " + pagePolicyEnd
	// A report in the frame of the page of runs inherits that page's policy, and has its styles inline.
	runsPolicy    = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; frame-src blob:; " + pagePolicyEnd
	pagePolicyEnd = "img-src 'self'; connect-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	// Only the peer's Worker may compile WebAssembly.
	workerPolicy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'"
)

// mediaTypes does not come from the system, whose table a browser may not accept.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
	".wasm": "application/wasm",
	".tgz":  "application/gzip",
}

// An asset is a file of the pages or of the JavaScript module.
type asset struct {
	// name is the file's path below static/, without any .gz at its end.
	name string
	// gzipped is true if the file is embedded in compressed form.
	gzipped bool
	// load does its work at the first request, so that the server starts at once.
	load func() (content []byte, etag string)
}

func (r router) addAssets() {
	for _, name := range embeddedNames() {
		if !onlyInPackage(name) {
			r.addAsset(name, func() []byte { return readEmbedded(name) })
		}
	}
	r.addAsset("setmeet.tgz", npmPackage)
}

func (r router) addAsset(name string, read func() []byte) {
	a := &asset{}
	a.name, a.gzipped = strings.CutSuffix(name, ".gz")
	a.load = sync.OnceValues(func() ([]byte, string) {
		content := read()
		sum := sha256.Sum256(content)
		return content, fmt.Sprintf(`W/"%x"`, sum[:12]) // It is weak because it stands for every encoding.
	})
	// A page is served without its .html, and index.html at the root.
	urlPath := "/" + strings.TrimSuffix(strings.TrimSuffix(a.name, ".html"), "index")
	r.routeAsset(urlPath, a)
	// The module asks for its WebAssembly by the file's own name, which a static host has too.
	if a.gzipped {
		r.routeAsset("/"+name, a)
	}
}

func (r router) routeAsset(urlPath string, a *asset) {
	r.guard.needs["GET "+urlPath] = anyone
	r.guard.shared[urlPath] = inModule(a.name)
	r.echo.GET(urlPath, echo.WrapHandler(a))
}

// inModule reports whether a file is part of the module, which a page of any origin may import.
func inModule(name string) bool { return name == "setmeet.js" || strings.HasPrefix(name, "peer/") }

// onlyInPackage reports whether a file is for npm or TypeScript, so that no browser asks for it.
func onlyInPackage(name string) bool {
	return name == "package.json" || strings.HasPrefix(name, "types/")
}

// embeddedNames returns the paths of the files below static/.
func embeddedNames() (names []string) {
	// Embedded files cannot fail to be listed or read.
	_ = fs.WalkDir(frontend.Files, "static", func(full string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			names = append(names, strings.TrimPrefix(full, "static/"))
		}
		return nil
	})
	return names
}

func readEmbedded(name string) []byte {
	content, _ := frontend.Files.ReadFile("static/" + name)
	return content
}

// npmPackage returns the module as npm packs one. It writes to memory, which cannot fail.
func npmPackage() []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, name := range embeddedNames() {
		if inModule(name) || onlyInPackage(name) {
			content := readEmbedded(name)
			_ = archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content))})
			_, _ = archive.Write(content)
		}
	}
	_ = archive.Close()
	_ = zipped.Close()
	return out.Bytes()
}

func (a *asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, etag := a.load()
	header := w.Header()
	header.Set("Content-Type", mediaTypes[path.Ext(a.name)])
	header.Set("ETag", etag)
	// A browser may keep the file but must ask about it, so that all files are of one version.
	header.Set("Cache-Control", "no-cache")
	switch {
	case inModule(a.name):
		header.Set("Content-Security-Policy", workerPolicy)
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Cross-Origin-Resource-Policy", "cross-origin")
	case a.name == "runs.html":
		header.Set("Content-Security-Policy", runsPolicy)
	default:
		header.Set("Content-Security-Policy", pagePolicy)
	}
	switch {
	case a.gzipped && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip"):
		header.Set("Content-Encoding", "gzip")
	case a.gzipped:
		unzipped, _ := gzip.NewReader(bytes.NewReader(content))
		content, _ = io.ReadAll(unzipped)
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
