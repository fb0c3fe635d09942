package setmeet_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/setmeet/setmeet/"

// rows are the layers, from the highest. A package imports only from rows below its own.
var rows = [][]string{
	{"cmd/setmeet"},
	{"internal/cli"},
	{"api"},
	{"internal/server/runqueue"},
	{"bench", "bench/internal/reallink"},
	{"bench/internal/intersectbench", "bench/internal/lockbench", "bench/internal/report", "bench/internal/published", "bench/internal/papers/kurtzmanber", "bench/internal/papers/lavault"},
	{"bench/internal/methods", "bench/internal/runfile", "bench/internal/shaper", "bench/internal/external", "bench/internal/render"},
	{"bench/internal/stats"},
	{"client", "internal/server/store", "frontend"},
	{"internal/lock/lockclient", "internal/lock/lockserver", "internal/server/relay", "internal/testkit/natstest"},
	{"internal/transport", "internal/server/cluster", "internal/server/rest", "internal/lock/lockproto", "internal/cli/lockexec", "internal/input", "internal/workload", "internal/testkit/cable", "internal/testkit/serveproc"},
	{"wasm", "wasm/joindata", "internal/bitrate", "internal/oserror", "internal/tocsv"},
	// Pure from here down.
	{"internal/diff"},
	{"internal/lock", "internal/records", "internal/session"},
	{"intersect", "mutex", "internal/keys", "internal/server/demosets"},
	{"intersect/internal/plan", "internal/stoprule"},
	{"intersect/internal/codes/coded"},
	{"intersect/internal/codes/bch", "intersect/internal/codes/table", "intersect/internal/codes/ribbon", "intersect/internal/codes/gauge", "intersect/internal/codes/bittable"},
	{"internal/wire", "internal/ids"},
	{"internal/parallel", "internal/failure"},
}

// pureImports open no file or socket and hold no randomness. TestPurePackagesReadNoClock covers time.
var pureImports = []string{
	"bufio", "container/heap", "github.com/zeebo/xxh3",
	"bytes", "cmp", "encoding/binary", "encoding/hex", "errors", "fmt", "io", "iter", "math", "math/bits", "path", "reflect", "runtime", "runtime/debug", "slices", "sort", "strconv",
	"strings", "sync", "sync/atomic", "time", "unicode", "unicode/utf8", "unsafe",
	"github.com/zeebo/blake3", "golang.org/x/sys/cpu", "golang.org/x/text/unicode/norm",
	"golang.org/x/text/unicode/rangetable", "github.com/bmatcuk/doublestar/v4", "github.com/go-json-experiment/json/jsontext",
}

func rowOf(path string) int {
	return slices.IndexFunc(rows, func(row []string) bool { return slices.Contains(row, strings.TrimPrefix(path, module)) })
}

func isPure(path string) bool { return rowOf(path) >= rowOf("internal/diff") }

// list returns the given field of `go list` for every package that has source.
func list(t *testing.T, field string, env ...string) map[string][]string {
	t.Helper()
	cmd := exec.Command("go", "list", "-e", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .`+field+` " "}}{{end}}`, "./...")
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	packages := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		packages[words[0]] = words[1:]
	}
	for _, path := range slices.Concat(rows...) {
		if _, found := packages[module+path]; !found && (path != "wasm" || len(env) > 0) {
			t.Errorf("the layout has %s, which does not exist", path)
		}
	}
	return packages
}

func TestImportsPointDown(t *testing.T) {
	for _, env := range [][]string{nil, {"GOOS=js", "GOARCH=wasm"}} {
		for path, imports := range list(t, "Imports", env...) {
			if rowOf(path) < 0 {
				t.Errorf("%s has no place in the layout", path)
			}
			for _, imported := range imports {
				switch own := strings.HasPrefix(imported, module); {
				case own && rowOf(imported) <= rowOf(path):
					t.Errorf("%s imports %s, which is not below it", path, imported)
				case !own && isPure(path) && !slices.Contains(pureImports, imported):
					t.Errorf("%s must be pure, and imports %s", path, imported)
				case strings.Contains(imported, "montanaflynn/stats") && !strings.Contains(path, "/bench/"):
					t.Errorf("%s imports the statistics package, which belongs in the benchmarks", path)
				case strings.Contains(imported, "labstack/echo") && path != module+"api":
					t.Errorf("%s imports Echo, which belongs in api", path)
				}
			}
		}
	}
}

func TestPurePackagesReadNoClock(t *testing.T) {
	allowed := []string{"Duration", "Nanosecond", "Microsecond", "Millisecond", "Second", "Minute", "Hour"}
	for path, files := range list(t, "GoFiles") {
		if !isPure(path) {
			continue
		}
		for _, name := range files {
			positions := token.NewFileSet()
			file, err := parser.ParseFile(positions, filepath.Join(strings.TrimPrefix(path, module), name), nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for node := range ast.Preorder(file) {
				if use, ok := node.(*ast.SelectorExpr); ok && types.ExprString(use.X) == "time" && !slices.Contains(allowed, use.Sel.Name) {
					t.Errorf("%v: time.%s", positions.Position(use.Pos()), use.Sel.Name)
				}
			}
		}
	}
}
