package e2e

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// need returns the first of the programs that is installed. Without one, the test
// is skipped, except in CI.
func need(t testing.TB, advice string, programs ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("starts another program")
	}
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatal(advice)
	}
	t.Skip(advice)
	return ""
}

// A tab is in a headless Chromium of its own.
type tab struct {
	testing.TB
	ctx context.Context
}

func openTab(t testing.TB, url string) tab {
	t.Helper()
	path := need(t, "install Chromium or Chrome, or name it in CHROME", os.Getenv("CHROME"), "chromium", "chromium-browser", "google-chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.WSURLReadTimeout(time.Minute))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := tab{t, ctx}
	b.do(chromedp.Navigate(url))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// eval runs the body of an async function, where $ finds an element by its id,
// and returns its result as JSON.
func (b tab) eval(body string) string {
	b.Helper()
	script := "(async ($) => {" + body + "})((id) => document.getElementById(id)).then((value) => JSON.stringify(value ?? null))"
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script, chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatalf("%s\n%v", body, err)
	}
	return result
}

func (b tab) want(body, want string) {
	b.Helper()
	if got := b.eval(body); got != want {
		b.Errorf("%s\ngot  %.500s\nwant %s", body, got, want)
	}
}

// until waits for an expression to be true.
func (b tab) until(expression string) {
	b.Helper()
	b.eval(`for (const start = Date.now(); !(` + expression + `); await new Promise((go) => setTimeout(go, 20))) {
		if (Date.now() - start > 45_000) throw new Error("never happened; the page says: " + document.body.innerText);
	}`)
}

func quoted(text string) string { return string(must(json.Marshal(text))) }

// A tap stands between clients and a server, and keeps all that the clients send.
type tap struct {
	url  string
	mu   sync.Mutex
	sent []*bytes.Buffer // by connection
}

func startTap(t testing.TB, s *server) *tap {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	p := &tap{url: "http://" + listener.Addr().String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(client, strings.TrimPrefix(s.url, "http://"))
		}
	}()
	return p
}

func (p *tap) relay(client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server)
		client.Close()
	}()
	var sent bytes.Buffer
	p.mu.Lock()
	p.sent = append(p.sent, &sent)
	p.mu.Unlock()
	for chunk := make([]byte, 64<<10); err == nil; {
		var n int
		n, err = client.Read(chunk)
		p.mu.Lock()
		sent.Write(chunk[:n])
		p.mu.Unlock()
		_, _ = server.Write(chunk[:n])
	}
}

// heard returns every request, and every WebSocket frame without its mask.
func (p *tap) heard() (requests, frames string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var unmasked []byte
	for _, sent := range p.sent {
		before, upgrade, found := bytes.Cut(sent.Bytes(), []byte("Upgrade: websocket"))
		head, data, _ := bytes.Cut(upgrade, []byte("\r\n\r\n"))
		requests += string(before) + string(head)
		for found && len(data) >= 6 {
			size, at := int(data[1]&127), 2
			switch size {
			case 126:
				size, at = int(binary.BigEndian.Uint16(data[2:])), 4
			case 127:
				size, at = int(binary.BigEndian.Uint64(data[2:])), 10
			}
			for i, c := range data[at+4:][:size] {
				unmasked = append(unmasked, c^data[at+i%4])
			}
			data = data[at+4+size:]
		}
	}
	return requests, string(unmasked)
}
