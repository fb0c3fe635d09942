//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/testkit/natstest"
)

// startNginx runs nginx with one server block, in which ADDRESS stands for where it listens.
// It returns that address.
func startNginx(t *testing.T, block string) string {
	t.Helper()
	program := need(t, "install nginx", "nginx", "/usr/sbin/nginx")
	address := natstest.FreeAddress(t)

	dir := t.TempDir()
	config := "daemon off; master_process off; pid pid; events {} http { access_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += kind + "_temp_path " + kind + ";\n"
	}
	config += strings.ReplaceAll(block, "ADDRESS", address) + "}"
	must(0, os.WriteFile(filepath.Join(dir, "conf"), []byte(config), 0o600))

	var log strings.Builder
	cmd := exec.Command(program, "-p", dir, "-c", "conf", "-e", "stderr")
	cmd.Stderr = &log
	must(0, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("nginx's log:\n%s", &log)
		}
	})
	eventually(t, "nginx listen", func() bool {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
	return address
}

// behindNginx returns the server at url as a client sees it through a proxy_pass with these settings.
func behindNginx(t *testing.T, url, settings string) *server {
	t.Helper()
	block := fmt.Sprintf("server { listen ADDRESS; location / { proxy_pass %s; %s } }", url, settings)
	return &server{url: "http://" + startNginx(t, block)}
}

// recipe returns the manual's server block for a server, with the pairs of texts replaced.
func recipe(s *server, pairs ...string) string {
	page := string(must(os.ReadFile("../docs/proxy.md")))
	block := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindStringSubmatch(page)[1]
	return strings.NewReplacer(append(pairs, "http://127.0.0.1:8080", s.url)...).Replace(block)
}

// plainRecipe serves the recipe without TLS, and returns its URL.
func plainRecipe(t *testing.T, s *server, pairs ...string) string {
	t.Helper()
	return "http://" + startNginx(t, recipe(s, append(pairs, "443 ssl", "ADDRESS", "ssl_certificate", "#")...))
}

func TestTheNginxRecipe(t *testing.T) {
	t.Parallel()
	cert, key := selfSigned(t)
	s := startServer(t, "--token=full", "--allow-host=sets.example.com")
	address := startNginx(t, recipe(s, "443", "ADDRESS", "/etc/ssl/sets.crt", cert, "/etc/ssl/private/sets.key", key))
	// The upload stays above nginx's default limit of 1 MB when it is compressed.
	cmd := exec.Command("sh", "-ec", `
		head -c 1500000 /dev/urandom | base64 >keys
		setmeet sets put $URL/v1/sets/a keys 2>/dev/null
		setmeet sets get $URL/v1/sets/a | cmp - keys
		head -n 7 keys | setmeet intersect -c - $URL/v1/sets/a
		setmeet lock $URL/v1/locks/jobs -- echo held`)
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Environ(), "URL=https://"+address, "SETMEET_TOKEN=full", "SETMEET_CA_CERT="+cert)
	out, err := cmd.CombinedOutput()
	if err != nil || string(out) != "7\nheld\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestNoAccessFlagBehindNginx(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	for _, proxy := range []*server{behindNginx(t, s.url, ""), {url: plainRecipe(t, s)}} {
		proxy.call("PUT /v1/sets/a", "x\n").want(t, 403, "through a proxy.*--token")
		proxy.call("GET /v1/sets/a/intersect", "", handshake...).want(t, 403, "through a proxy")
		proxy.call("GET /healthz", "", "Host: replica1:8080").want(t, 200, "ok")
	}
	s.call("GET /v1/sets/a", "").want(t, 404, "")
}

func TestNginxsMissingSettingIsNamed(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--token=full")
	keys := writeFile(t, "x\n")
	for _, setting := range []string{"proxy_http_version 1.1", "proxy_set_header Upgrade $http_upgrade", "proxy_set_header Connection upgrade"} {
		url := plainRecipe(t, s, setting+";", "")
		advice := regexp.QuoteMeta("in nginx, set `" + setting + "` (426")
		run(t, "sets", "put", "--token=full", url+"/v1/sets/a", keys)
		wantFailure(t, advice, "intersect", "--token=full", keys, url+"/v1/sets/a")
		wantFailure(t, advice, "lock", "--token=full", url+"/v1/locks/a", "--", "true")
	}
	small := behindNginx(t, s.url, "client_max_body_size 1;")
	wantFailure(t, "set `client_max_body_size 0`", "sets", "put", "--token=full", small.url+"/v1/sets/a", keys)
}

func TestThePageBehindNginxOnAnotherPort(t *testing.T) {
	s := startServer(t, "--public")
	b := openTab(t, "about:blank")
	for _, host := range []string{"$http_host", "$host"} {
		b.visit(plainRecipe(t, s, "$http_host", host))
		b.press("run")
		b.wantText("headline", "25,000 keys")
	}
}

func TestEveryAnswerInHTTP10HasALength(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--token=full")
	const token = "Authorization: Bearer full"
	s.call("PUT /v1/sets/a", numbers(0, 10_000), token).want(t, 201, "")
	proxy := behindNginx(t, s.url, "")
	for _, path := range []string{
		"/v1/sets/a/elements", "/v1/runs/published/report", "/v1/runs/published/report?format=json",
		"/v1/runs", "/openapi.json", "/metrics", "/setmeet.js", "/setmeet.tgz",
	} {
		got := proxy.call("GET "+path, "", token, "Accept-Encoding: gzip, zstd").want(t, 200, "")
		length := got.header.Get("Content-Length")
		if length != fmt.Sprint(len(got.body)) {
			t.Errorf("%s has %d bytes, and the length %q", path, len(got.body), length)
		}
	}
}

// cutAfter relays one connection to a server, and closes it in good order after some of the answer.
func cutAfter(t *testing.T, s *server, bytes int64) (url string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	upstream := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
	t.Cleanup(func() { upstream.Close() })
	go func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		go func() { _, _ = io.Copy(upstream, client) }()
		_, _ = io.CopyN(client, upstream, bytes)
	}()
	return "http://" + listener.Addr().String()
}

func TestACutAnswerShowsThroughNginx(t *testing.T) {
	t.Parallel()
	need(t, "install curl", "curl")
	s := startServer(t, "--public")
	for _, settings := range []string{"", "proxy_http_version 1.1;"} {
		for _, path := range []string{"/v1/runs/published/report?format=json", "/openapi.json", "/v1/sets/sample-1m/elements"} {
			proxy := behindNginx(t, cutAfter(t, s, 3000), settings)
			cmd := exec.Command("curl", "--silent", "--compressed", proxy.url+path)
			err := cmd.Run()
			const partialFile = 18
			if cmd.ProcessState.ExitCode() != partialFile {
				t.Errorf("%s with %q: curl ended with %v", path, settings, err)
			}
		}
	}
}
