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

// Only the peer's Worker may compile WebAssembly, and nothing may run a string.
const (
	policy       = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	workerPolicy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self'"
)

// kinds does not come from the system, whose table a browser may not accept.
var kinds = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8",
	".svg": "image/svg+xml", ".wasm": "application/wasm", ".tgz": "application/gzip",
}

// An asset is a part of the pages or the module.
type asset struct {
	path string
	// Shared ones make up the module, which a page of any origin may import.
	shared  bool
	name    string
	gzipped bool
	load    func() (content []byte, etag string)
}

func newAsset(name string, read func() []byte) *asset {
	plain, gzipped := strings.CutSuffix(name, ".gz")
	return &asset{
		path: "/" + strings.TrimSuffix(strings.TrimSuffix(plain, ".html"), "index"), shared: inModule(name), name: plain, gzipped: gzipped,
		load: sync.OnceValues(func() ([]byte, string) {
			content := read()
			sum := sha256.Sum256(content)
			return content, fmt.Sprintf(`W/"%x"`, sum[:12]) // weak, as it stands for every encoding
		}),
	}
}

func inModule(name string) bool { return name == "setmeet.js" || strings.HasPrefix(name, "peer/") }

// eachEmbedded visits the embedded files, which cannot fail to be read.
func eachEmbedded(visit func(name string, read func() []byte)) {
	_ = fs.WalkDir(frontend.Files, "static", func(full string, entry fs.DirEntry, _ error) error {
		if !entry.IsDir() {
			visit(strings.TrimPrefix(full, "static/"), func() []byte { content, _ := frontend.Files.ReadFile(full); return content })
		}
		return nil
	})
}

func (r router) addAssets() {
	add := func(name string, read func() []byte) {
		if a := newAsset(name, read); name != "package.json" {
			r.guard.needs["GET "+a.path], r.guard.shared[a.path] = anyone, a.shared
			r.echo.GET(a.path, echo.WrapHandler(a))
		}
	}
	eachEmbedded(add)
	add("setmeet.tgz", npmPackage)
}

// npmPackage is the module for `npm install URL`. Writing to memory cannot fail.
func npmPackage() []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	eachEmbedded(func(name string, read func() []byte) {
		if inModule(name) || name == "package.json" {
			content := read()
			_ = archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content))})
			_, _ = archive.Write(content)
		}
	})
	_, _ = archive.Close(), zipped.Close()
	return out.Bytes()
}

func (a *asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	content, etag := a.load()
	header := w.Header()
	header.Set("Content-Type", kinds[path.Ext(a.name)])
	header.Set("ETag", etag)
	header.Set("Cache-Control", "no-cache") // kept, but asked about, so that the parts are always of one version
	if header.Set("Content-Security-Policy", policy); a.shared {
		header.Set("Content-Security-Policy", workerPolicy)
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Cross-Origin-Resource-Policy", "cross-origin")
	}
	if a.name == "runs.html" { // a report in its frame inherits the policy, and has its styles inline
		header.Set("Content-Security-Policy", strings.Replace(policy, "style-src 'self'", "style-src 'self' 'unsafe-inline'; frame-src blob:", 1))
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
