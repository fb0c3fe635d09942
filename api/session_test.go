package api_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect"
)

func TestServerOutlivesBadClients(t *testing.T) {
	s := serve(t, api.Config{Timeout: time.Second, MaxTime: 2 * time.Second, Files: fileSet(t, "fruit", "apple\npear\n")})
	url := s.url + "/v1/sets/fruit"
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
	if result, err := s.open(t, "fruit", "").finish("apple pear", intersect.Options{}); err != nil || result.Common != 2 {
		t.Errorf("afterwards, got %+v, %v", result, err)
	}
}
