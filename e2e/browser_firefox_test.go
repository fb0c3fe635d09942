package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// firefoxPreferences keep Firefox from looking up any host, and let two data channels meet on this machine.
const firefoxPreferences = `
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("media.peerconnection.ice.loopback", true);
user_pref("media.peerconnection.ice.obfuscate_host_addresses", false);
`

// A firefox is the one tab of a headless Firefox, driven by WebDriver BiDi.
type firefox struct {
	*testing.T
	ctx    context.Context
	socket *websocket.Conn
	tab    string
}

func openFirefox(t *testing.T) *firefox {
	path := need(t, "install Firefox", "firefox-esr", "firefox")
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	profile := busyDir(t)
	must(0, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o600))
	cmd := exec.CommandContext(ctx, path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0")
	cmd.Env = append(cmd.Environ(), "HOME="+profile)
	address := startAndFind(t, cmd, `ws://127\.0\.0\.1:\d+`)
	socket, _, err := websocket.Dial(ctx, address+"/session", nil) //nolint:bodyclose // The socket owns the body.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.CloseNow() })

	f := &firefox{T: t, ctx: ctx, socket: socket}
	f.command("session.new", map[string]any{"capabilities": struct{}{}}, new(any))
	var created struct{ Context string }
	f.command("browsingContext.create", map[string]any{"type": "tab"}, &created)
	f.tab = created.Context
	return f
}

// command waits for the answer. The session subscribes to no events, so that is the next message.
func (f *firefox) command(method string, params map[string]any, result any) {
	f.Helper()
	must(0, wsjson.Write(f.ctx, f.socket, map[string]any{"id": 1, "method": method, "params": params}))
	var answer struct {
		Type, Message string
		Result        json.RawMessage
	}
	err := wsjson.Read(f.ctx, f.socket, &answer)
	if err != nil || answer.Type != "success" {
		f.Fatalf("%s: %v: %s", method, err, answer.Message)
	}
	must(0, json.Unmarshal(answer.Result, result))
}

func (f *firefox) visit(url string) {
	f.Helper()
	f.command("browsingContext.navigate", map[string]any{"context": f.tab, "url": url, "wait": "complete"}, new(any))
}

// want runs the body of an async function, which must return the text.
func (f *firefox) want(body, want string) {
	f.Helper()
	script := "(async () => {" + body + "})().catch((error) => `${error}\n${error.stack}`)"
	var got struct{ Result struct{ Value any } }
	f.command("script.evaluate", map[string]any{"expression": script, "target": map[string]any{"context": f.tab}, "awaitPromise": true}, &got)
	if got.Result.Value != want {
		f.Errorf("%s\ngot  %v\nwant %s", body, got.Result.Value, want)
	}
}

func TestTheMainFlowsInFirefox(t *testing.T) {
	t.Parallel()
	f := openFirefox(t)
	site := httptest.NewServer(http.FileServer(http.Dir("../frontend/testdata")))
	defer site.Close()
	s := startFruitServer(t, "--allow-origin", site.URL)

	f.visit(site.URL)
	module := fmt.Sprintf(`const server = %q; const setmeet = await import(server + "/setmeet.js");`, s.url)
	f.want(module+`return (await import("/module.mjs")).check(setmeet, server)`, "passed")
	f.want(module+`return (await import("/channels.mjs")).check(setmeet)`, "passed")
	f.want(module+`const { url, result } = await setmeet.invite(["date", "kiwi"], server, { token: "t" });
		const sides = await Promise.all([result, setmeet.intersect(["kiwi", "lime"], url)]);
		return sides.map(({ matches, rest }) => [matches, rest]).join()`, "kiwi,date,kiwi,lime")

	f.visit(startServer(t, "--public").url)
	f.want(`const $ = (id) => document.getElementById(id);
		const pause = () => new Promise((resume) => setTimeout(resume, 20));
		while (!$("set").value && $("alert").hidden) await pause();
		$("run").click();
		while (!document.body.innerText.includes("times fewer bytes") && $("alert").hidden) await pause();
		return /25,000 keys/.exec($("headline").textContent)?.[0] ?? document.body.innerText`, "25,000 keys")
}
