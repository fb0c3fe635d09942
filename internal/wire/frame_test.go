package wire

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadFrame(t *testing.T) {
	largest := strings.Repeat("x", MaxPayload)
	for _, c := range []struct {
		name, stream string
		kind         Kind
		payload, err string
	}{
		{"last", "\xf8\x02hi", Last, "hi", ""},
		{"empty last", "\xf8\x00", Last, "", ""},
		{"largest part", "\xf9\x80\x80\x04" + largest, Part, largest, ""},
		{"keepalive", "\xfb", Keepalive, "", ""},
		{"ping", "\xfc", Ping, "", ""},
		{"pong", "\xfd", Pong, "", ""},
		{"empty part", "\xf9\x00", 0, "", "a frame of 0 bytes"},
		{"too large", "\xf8\x81\x80\x04", 0, "", "a frame of 65537 bytes"},
		{"endless length", "\xf8" + strings.Repeat("\xff", 20), 0, "", "broke the protocol"},
		{"error", "\xfa\x04busy", 0, "", "the peer says: busy"},
		{"escapes in an error", "\xfa\x05\x1b[2J\n", 0, "", "says: \ufffd[2J\ufffd"},
		{"banner", "\r\nWelcome!\r\nLast login", 0, "", `it sent "Welcome!"`},
		{"unknown kind", "\xfe", 0, "", `does not speak setmeet: it sent "\xfe"`},
		{"nothing", "", 0, "", "hung up"},
		{"cut in the length", "\xf8\x80", 0, "", "hung up"},
		{"cut in the payload", "\xf8\x02h", 0, "", "hung up"},
	} {
		if c.err != "" {
			if _, _, err := ReadFrame(strings.NewReader(c.stream), nil); err == nil || !strings.Contains(err.Error(), c.err) {
				t.Errorf("%s: got error %v, want %q", c.name, err, c.err)
			}
			continue
		}
		stream := strings.NewReader(c.stream + "next")
		kind, payload, err := ReadFrame(stream, nil)
		if kind != c.kind || string(payload) != c.payload || err != nil || stream.Len() != len("next") {
			t.Errorf("%s: got kind %x, %d bytes and error %v, with %d unread", c.name, kind, len(payload), err, stream.Len())
		}
	}
}

func TestLongReasonsAreCut(t *testing.T) {
	long := strings.Repeat("x", 5000)
	sent := ErrorFrame(errors.New(long))
	if len(sent) > errorMax+3 {
		t.Errorf("the frame is %d bytes", len(sent))
	}
	for _, frame := range [][]byte{sent, AppendFrame(nil, Error, []byte(long))} {
		if _, _, err := ReadFrame(bytes.NewReader(frame), nil); !errors.Is(err, PeerError(long[:errorMax])) {
			t.Errorf("got %v", err)
		}
	}
}

type brokenStream struct {
	err    error
	writes int
}

func (s *brokenStream) Write([]byte) (int, error) {
	s.writes++
	return 0, s.err
}

func TestStreamErrorsAreKept(t *testing.T) {
	stream := &brokenStream{err: errors.New("reset")}
	w := NewWriter(stream)
	w.Bytes(make([]byte, 3*MaxPayload))
	w.Abort(errors.New("too late"))
	if err := w.End(); !errors.Is(err, stream.err) || stream.writes != 1 {
		t.Errorf("writing: error %v after %d writes", err, stream.writes)
	}
	for _, before := range []string{"", "\xf8", "\xf8\x80", "\xf8\x02h"} {
		r := NewReader(io.MultiReader(strings.NewReader(before), iotest.ErrReader(stream.err)))
		r.Begin()
		if r.Int("a count", 3, 9) != 3 || r.Bits(64) != 0 || !errors.Is(r.Err(), stream.err) {
			t.Errorf("reading after %q: error %v", before, r.Err())
		}
	}
}
