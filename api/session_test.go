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

// misbehave sends text to a set's WebSocket, once or after each frame, and returns how that ends.
func misbehave(t *testing.T, url, sends string, repeats bool) error {
	//nolint:bodyclose // a WebSocket has none
	conn, _, err := websocket.Dial(t.Context(), url+"/intersect", &websocket.DialOptions{
		HTTPClient:   transport.HTTPClient,
		Subprotocols: []string{transport.Subprotocol},
	})
	if err != nil {
		return err
	}
	stream := websocket.NetConn(t.Context(), conn, websocket.MessageBinary)
	defer stream.Close()
	for sent := false; err == nil; sent = true {
		if !sent || repeats {
			_, _ = io.WriteString(stream, sends)
		}
		_, _, err = wire.ReadFrame(stream, nil)
	}
	return err
}

func TestServerOutlivesBadClients(t *testing.T) {
	t.Parallel()
	// Each server has only the short limit that its client is to meet, so no other can come first.
	for _, c := range []struct {
		name, sends, want string
		repeats           bool
		timeout, maxTime  time.Duration
	}{
		{name: "silent", timeout: time.Second, want: "no sign of life"},
		{name: "text", sends: "GET / HTTP/1.1\r\n", want: "does not speak setmeet"},
		{name: "another version", sends: "\xf8\x01\x02", want: "version 2"},
		{name: "absurd frame", sends: "\xf8\x80\x80\x80\x80\x80\x20", want: "a frame of 1099511627776 bytes"},
		{name: "absurd set", sends: "\xf8\x10\x01nonce...\x00\x80\x80\x80\x80\x80\x20", want: "a set size of 1099511627776"},
		{name: "never ends", sends: "\xfb", repeats: true, maxTime: 2 * time.Second, want: "has not ended after 2s"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, api.Config{Timeout: c.timeout, MaxTime: c.maxTime, Files: fileSet(t, "fruit", "apple\npear\n")})
			err := misbehave(t, s.url+"/v1/sets/fruit", c.sends, c.repeats)
			var told wire.PeerError
			if !errors.As(err, &told) || !strings.Contains(string(told), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}

			var result *intersect.Result
			err = beatLimit(max(c.timeout, c.maxTime), func() (err error) {
				result, err = s.open(t, "fruit", "").finish("apple pear", intersect.Options{})
				return err
			})
			if err != nil || result.Common != 2 {
				t.Errorf("afterwards, got %+v, %v", result, err)
			}
		})
	}
}
