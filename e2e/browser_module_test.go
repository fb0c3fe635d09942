package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func startFruitServer(t *testing.T, args ...string) *server {
	return startServer(t, append(args, "--token", "t", "--read-token", "reader", "-i", "fruit="+writeFile(t, "pear\näpfel\nfig\n"),
		"photos="+filepath.Dir(writeFile(t, "photo")))...)
}

func TestModuleFromAnotherOrigin(t *testing.T) {
	site := httptest.NewServer(http.FileServer(http.Dir("../frontend/testdata")))
	defer site.Close()
	b := openTab(t, site.URL)
	script := `const setmeet = await import("%s/setmeet.js"); return (await import("/module.mjs")).check(setmeet, "%[1]s").catch((e) => e.message)`
	b.want(fmt.Sprintf(script, startFruitServer(t, "--allow-origin", site.URL).url), `"passed"`)
	if got := b.eval(fmt.Sprintf(script, startFruitServer(t).url)); !strings.Contains(got, "with --allow-origin "+site.URL) {
		t.Errorf("without leave, got %s", got)
	}
}

// This runs Go's own tests as WebAssembly, with the vector kernels that the module has.
func TestWasmReplaysTheNativeTranscripts(t *testing.T) {
	t.Parallel()
	need(t, "install Node.js", "node")
	runner := must(filepath.Abs("../frontend/testdata/gotest.mjs"))
	const tests = "^TestTranscripts|^TestLines$|^TestPlainLines|Kernel|^TestDigestFollows"
	cmd := exec.Command("go", "test", "-tags", "kernels", "-exec", `node "`+runner+`"`, "-v", "-run", tests, "../intersect", "../internal/records", "../internal/ids")
	cmd.Env = append(cmd.Environ(), "GOOS=js", "GOARCH=wasm")
	out, err := cmd.CombinedOutput()
	for _, test := range []string{"TestTranscripts/", "TestPlainLines", "TestEveryKernelAgreesWithOf/SIMD128"} {
		if err != nil || !strings.Contains(string(out), "--- PASS: "+test) {
			t.Fatalf("%s: %v: %s", test, err, out)
		}
	}
}

// V8 can be told to deny WebAssembly its vector instructions, as an old processor does.
func TestModuleWithoutVectorInstructions(t *testing.T) {
	t.Parallel()
	if runtime.GOARCH != "amd64" {
		t.Skip("every processor of this kind has them")
	}
	cmd := inNode(t, `
		const { compileKernels } = await import("../frontend/static/peer/kernels.js");
		const { port1, port2 } = new MessageChannel();
		const lines = (text) => new Blob([text.replaceAll(" ", "\n")]);
		const [, { matches }] = await Promise.all([setmeet.serve(lines("a b c d e"), port1), setmeet.intersect(lines("d e f g h"), port2)]);
		port1.close();
		console.log(await compileKernels(), matches.join());`)
	cmd.Args = slices.Insert(cmd.Args, 1, "--no-enable-sse4-1")
	out, err := cmd.CombinedOutput()
	if err != nil || string(out) != "undefined d,e\n" {
		t.Errorf("%v: %s", err, out)
	}
}
