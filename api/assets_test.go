package api_test

import (
	"archive/tar"
	"compress/gzip"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/api"
)

// A link from the root would leave the prefix that the service is mounted under.
func TestThePagesLinkOnlyRelatively(t *testing.T) {
	t.Parallel()
	s := serveUnder(t, "/setmeet", api.Config{Token: "t"})
	for _, page := range []string{"/", "/diff", "/lock", "/runs"} {
		got := s.call("GET "+page, "").want(t, 200, "<html")
		if policy := got.header.Get("Content-Security-Policy"); !strings.Contains(policy, "script-src 'self';") {
			t.Errorf("%s has the policy %q", page, policy)
		}
		for _, link := range regexp.MustCompile(`(?:href|src)="([^"#]+)"`).FindAllStringSubmatch(got.body, -1) {
			switch target := link[1]; {
			case strings.HasPrefix(target, "/"):
				t.Errorf("%s links to %s", page, target)
			case !strings.Contains(target, ":"):
				s.call("GET /"+strings.TrimPrefix(target, "./"), "").want(t, 200, "")
			}
		}
	}
}

func TestAnyPageMayImportTheModule(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{Token: "t"})
	const foreign = "Origin: https://other.example"
	module := s.call("GET /setmeet.js", "", foreign).want(t, 200, "export")
	if module.header.Get("Access-Control-Allow-Origin") != "*" {
		t.Errorf("the module has %v", module.header)
	}
	s.call("GET /setmeet.js", "", "If-None-Match: "+module.header.Get("ETag")).want(t, 304, "")
	s.call("GET /page/main.js", "", foreign).want(t, 403, "--allow-origin")
	s.call("GET /peer/setmeet.wasm", "", "Accept-Encoding: identity").want(t, 200, `\A\x00asm`)
	s.call("GET /peer/setmeet.wasm", "", "Accept-Encoding: gzip").want(t, 200, `\A\x1f`)
}

func TestTheNPMPackageHoldsOnlyTheModule(t *testing.T) {
	t.Parallel()
	packed := serve(t, api.Config{}).call("GET /setmeet.tgz", "").want(t, 200, "").body
	archive := tar.NewReader(must(gzip.NewReader(strings.NewReader(packed))))
	var names []string
	for file, err := archive.Next(); err == nil; file, err = archive.Next() {
		names = append(names, file.Name)
	}
	// It has all that a browser downloads, so this bounds that too.
	if len(packed) > 1_500_000 {
		t.Errorf("it has %d bytes", len(packed))
	}
	if !slices.Contains(names, "package/package.json") || !slices.Contains(names, "package/peer/setmeet.wasm.gz") || slices.Contains(names, "package/index.html") {
		t.Errorf("it holds %q", names)
	}
}
