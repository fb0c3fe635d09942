package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/setmeet/setmeet/internal/testkit/serveproc"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

func TestWordListsOverEveryTransport(t *testing.T) {
	const us, uk = "/usr/share/dict/american-english", "/usr/share/dict/british-english"
	grep := exec.Command("grep", "-Fxf", uk, us)
	grep.Env = append(grep.Environ(), "LC_ALL=C")
	want, err := grep.Output()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs Debian's wamerican and wbritish")
	}
	url := startServer(t, "uk="+uk).url + "/v1/sets/uk"
	for _, theirs := range []string{uk, "host:" + uk, url} {
		if got := run(t, "intersect", "-e", serveproc.LoopbackShell, "--method", "paper", us, theirs); got != string(want) {
			t.Errorf("%s: the paper's method gave %d bytes, want %d", theirs, len(got), len(want))
		}
		statsFile := filepath.Join(t.TempDir(), "stats.json")
		got := run(t, "intersect", "-e", serveproc.LoopbackShell, "--optimize", "bytes", "--stats-json", statsFile, us, theirs)
		var stats struct{ Common, Bits int }
		if err := json.Unmarshal(must(os.ReadFile(statsFile)), &stats); err != nil {
			t.Fatal(err)
		}
		if got != string(want) || stats.Common != strings.Count(got, "\n") || stats.Bits > 8*20_000 {
			t.Errorf("%s: %d bytes of output, want %d; %+v", theirs, len(got), len(want), stats)
		}
	}
}

func TestServerOutlivesBadClients(t *testing.T) {
	fruit := writeFile(t, "apple\npear\n")
	url := startServer(t, "--timeout", "1s", "--max-time", "2s", "fruit="+fruit).url + "/v1/sets/fruit"
	t.Run("group", func(t *testing.T) {
		for _, c := range []struct {
			name, sends, want string
			repeats           bool
		}{
			{name: "silent", want: "no sign of life"},
			{name: "text", sends: "GET / HTTP/1.1\r\n", want: "does not speak setmeet"},
			{name: "another version", sends: "\xf8\x01\x02", want: "version 2"},
			{name: "absurd frame", sends: "\xf8\x80\x80\x80\x80\x80\x20", want: "a frame of 1099511627776 bytes"},
			{name: "absurd set", sends: "\xf8\x10\x01nonce...\x00\x80\x80\x80\x80\x80\x20", want: "a set size of 1099511627776"},
			{name: "never ends", sends: "\xfb", repeats: true, want: "has not ended after 2s"},
		} {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				//nolint:bodyclose // a WebSocket has none
				conn, _, err := websocket.Dial(t.Context(), url+"/intersect", &websocket.DialOptions{Subprotocols: []string{transport.Subprotocol}})
				if err != nil {
					t.Fatal(err)
				}
				stream := websocket.NetConn(t.Context(), conn, websocket.MessageBinary)
				defer stream.Close()
				for sent := false; err == nil; sent = true {
					if !sent || c.repeats {
						_, _ = io.WriteString(stream, c.sends)
					}
					_, _, err = wire.ReadFrame(stream, nil)
				}
				var told wire.PeerError
				if !errors.As(err, &told) || !strings.Contains(string(told), c.want) {
					t.Errorf("got %v, want %q", err, c.want)
				}
			})
		}
	})
	if got := run(t, "intersect", fruit, url); got != "apple\npear\n" {
		t.Errorf("afterwards, got %q", got)
	}
}
