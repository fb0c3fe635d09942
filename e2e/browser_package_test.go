package e2e

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// An app is a directory outside the checkout, in which the npm package is installed.
type app struct{ dir string }

// installApp follows docs/browser.md. Like npm 12, the npm here may install nothing from a URL.
func installApp(t *testing.T, s *server) app {
	need(t, "install Node.js and npm", "npm")
	a := app{busyDir(t)}
	must(0, os.CopyFS(a.dir, os.DirFS("../frontend/testdata/app")))
	must(0, os.WriteFile(filepath.Join(a.dir, "package.json"), []byte(`{"type": "module"}`), 0o600))
	packed := s.call("GET /setmeet.tgz", "").want(t, 200, "").body
	must(0, os.WriteFile(filepath.Join(a.dir, "setmeet.tgz"), []byte(packed), 0o600))
	a.run(t, "npm", "install", "--allow-remote=none", "--offline", "--no-audit", "--no-fund", "--no-update-notifier", "--cache=cache", "./setmeet.tgz")
	return a
}

func (a app) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = a.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", program, err, out)
	}
	return string(out)
}

// webTool returns the path of one of the tools that frontend/package.json names.
func webTool(t *testing.T, name string) string {
	return need(t, "run npm ci in frontend", must(filepath.Abs("../frontend/node_modules/.bin/"+name)))
}

// startVite returns the URL of a dev server for the app.
func (a app) startVite(t *testing.T) string {
	cmd := exec.CommandContext(t.Context(), webTool(t, "vite"), "--host", "127.0.0.1", "--port", "0")
	cmd.Dir = a.dir
	cmd.Env = append(cmd.Environ(), "NO_COLOR=1")
	return startAndFind(t, cmd, `http://127\.0\.0\.1:\d+/`)
}

// startAndFind starts a program that ends with the test, and returns the first match in its output.
func startAndFind(t *testing.T, cmd *exec.Cmd, pattern string) string {
	t.Helper()
	output := must(cmd.StdoutPipe())
	cmd.Stderr = cmd.Stdout
	must(0, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	wanted := regexp.MustCompile(pattern)
	lines := bufio.NewScanner(output)
	var said []string
	for lines.Scan() {
		found := wanted.FindString(lines.Text())
		if found != "" {
			// The program would stop if its pipe filled up.
			go func() {
				for lines.Scan() {
				}
			}()
			return found
		}
		said = append(said, lines.Text())
	}
	t.Fatalf("%s has ended: %s", cmd.Path, strings.Join(said, "\n"))
	return ""
}

// staticHost serves a directory below a path, with none of the headers that a setmeet server adds.
func staticHost(t *testing.T, dir string) string {
	site := httptest.NewServer(http.StripPrefix("/app/", http.FileServer(http.Dir(dir))))
	t.Cleanup(site.Close)
	return site.URL + "/app/"
}

func TestThePackedPackage(t *testing.T) {
	t.Parallel()
	const found = "fig pear lime kiwi held"
	a := installApp(t, startServer(t))

	t.Run("tsc", func(t *testing.T) {
		tsc := webTool(t, "tsc")
		strict := []string{"--strict", "--noEmit", "--target", "es2022", "types.ts"}
		a.run(t, tsc, append(strict, "types-dom.ts", "--module", "esnext", "--moduleResolution", "bundler", "--lib", "es2022,dom")...)
		nodeTypes := must(filepath.Abs("../frontend/node_modules/@types"))
		a.run(t, tsc, append(strict, "--module", "nodenext", "--lib", "es2022", "--typeRoots", nodeTypes, "--types", "node")...)
	})

	t.Run("Node", func(t *testing.T) {
		if exec.Command("node", "--experimental-websocket", "-e", "WebSocket").Run() != nil {
			need(t, "install Node.js 20 or later")
		}
		out := a.run(t, "node", "--experimental-websocket", "--no-warnings", "--input-type=module", "-e", `
			import * as setmeet from "setmeet";
			import "./main.js";
			const [, server, checks] = process.argv;
			console.log(await runFlows(server), await (await import(checks)).check(setmeet, server))`,
			startFruitServer(t).url, must(filepath.Abs("../frontend/testdata/module.mjs")))
		if out != found+" passed\n" {
			t.Error(out)
		}
	})

	sites := map[string]func(*testing.T) string{
		"static host":     func(t *testing.T) string { return staticHost(t, a.dir) },
		"Vite dev server": a.startVite,
		"Vite build": func(t *testing.T) string {
			out := a.run(t, webTool(t, "vite"), "build", "--base", "./", "--logLevel", "warn")
			if out != "" {
				t.Errorf("the build warns: %s", out)
			}
			return staticHost(t, filepath.Join(a.dir, "dist"))
		},
	}
	for name, start := range sites {
		t.Run(name, func(t *testing.T) {
			site := start(t)
			origin := strings.TrimSuffix(strings.TrimSuffix(site, "app/"), "/")
			s := startFruitServer(t, "--allow-origin", origin)
			b := openTab(t, site)
			b.until(`globalThis.runFlows`)
			b.want(`return runFlows(`+quoted(s.url)+`)`, quoted(found))
		})
	}

	t.Run("without its WebAssembly", func(t *testing.T) {
		must(0, os.Remove(filepath.Join(a.dir, "node_modules/setmeet/peer/setmeet.wasm.gz")))
		openTab(t, staticHost(t, a.dir)).want(`const { serve } = await import("setmeet");
			const { code, message } = await serve([], new MessageChannel().port1).catch((error) => error);
			return [code, message.endsWith("/peer/setmeet.wasm.gz answered with the status 404")]`, `["unreachable",true]`)
	})
}
