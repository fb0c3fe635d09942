package e2e

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestChannelsInAPage(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.FileServer(http.Dir("../frontend/testdata")))
	defer site.Close()
	module := quoted(startServer(t).url + "/setmeet.js")
	openTab(t, site.URL).want(`return (await import("/channels.mjs")).check(await import(`+module+`)).catch((e) => e.stack)`, `"passed"`)
}

// inNode returns the command that runs a script, in which setmeet is the module.
func inNode(t *testing.T, script string) *exec.Cmd {
	t.Helper()
	need(t, "install Node.js", "node")
	module := quoted(must(filepath.Abs("../frontend/static/setmeet.js")))
	return exec.CommandContext(t.Context(), "node", "--experimental-websocket", "--no-warnings", "--input-type=module",
		"-e", "const setmeet = await import("+module+");\n"+script)
}

func TestChannelsInNode(t *testing.T) {
	t.Parallel()
	// The command's remote peer is also at the end of a pair of streams.
	out, err := inNode(t, `
		console.log(await (await import("../frontend/testdata/channels.mjs")).check(setmeet));
		const { Duplex } = await import("node:stream");
		const peer = (await import("node:child_process")).spawn("setmeet", ["peer", `+quoted(writeFile(t, "fig\npear\n"))+`]);
		const streams = Duplex.toWeb(Duplex.from({ readable: peer.stdout, writable: peer.stdin }));
		const { matches, onlyTheirs } = await setmeet.intersect(["pear", "plum"], streams, { onlyTheirs: true });
		console.log(matches.join(), onlyTheirs.join());
		peer.stdin.end();`).CombinedOutput()
	if err != nil || string(out) != "passed\npear fig\n" {
		t.Errorf("%v: %s", err, out)
	}
}
