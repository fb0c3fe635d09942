package wire

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// reframer cuts every frame into ones of `size` bytes, with keepalives between.
type reframer struct {
	bytes.Buffer
	size, framed int
}

func (s *reframer) Write(frame []byte) (int, error) {
	kind, payload, err := ReadFrame(bytes.NewReader(frame), nil)
	for ; len(payload) > s.size; payload = payload[s.size:] {
		s.add(Part, payload[:s.size])
	}
	s.add(kind, payload)
	return len(frame), err
}

func (s *reframer) add(kind Kind, payload []byte) {
	frame := AppendFrame([]byte{byte(Keepalive)}, kind, payload)
	s.Buffer.Write(frame)
	s.framed += len(frame) - 1
}

func randomSubset(rng *rand.Rand, n int, universe uint64) []uint64 {
	values := make([]uint64, n)
	for i := range values {
		values[i] = rng.Uint64N(universe)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// writeField writes a random field, and returns a check that reads it back.
func writeField(rng *rand.Rand, w *Writer) func(*Reader) bool {
	n := rng.UintN(65)
	v := rng.Uint64() >> (64 - n)
	switch rng.IntN(8) {
	case 0:
		w.Uint(v)
		return func(r *Reader) bool { return r.Uint("a number", v, v) == v }
	case 1:
		w.Bool(n > 32)
		return func(r *Reader) bool { return r.Bool("a flag") == (n > 32) }
	case 2:
		data := bytes.Repeat([]byte{byte(v), 1, 2}, int(n))
		w.Blob(data)
		return func(r *Reader) bool { return bytes.Equal(r.Blob(nil, "a length", len(data)), data) }
	case 3:
		values := randomSubset(rng, rng.IntN(40), v>>2+1)
		w.Subset(values, v>>2+1)
		return func(r *Reader) bool { return slices.Equal(r.Subset("a count", v>>2+1, len(values)), values) }
	}
	w.Bits(v, n)
	return func(r *Reader) bool { return r.Bits(n) == v }
}

func TestFieldsCrossFrames(t *testing.T) {
	for _, size := range []int{1, 3, 8, 1000, MaxPayload} {
		rng, stream := rand.New(rand.NewPCG(1, uint64(size))), &reframer{size: size}
		w, r := NewWriter(stream), NewReader(stream)
		for _, fields := range []int{0, 1, 10_000, 5} {
			checks := make([]func(*Reader) bool, fields)
			for i := range checks {
				checks[i] = writeField(rng, w)
			}
			if err := w.End(); err != nil {
				t.Fatal(err)
			}
			r.Begin()
			for i, check := range checks {
				if !check(r) || r.Err() != nil {
					t.Fatalf("frames of %d bytes: field %d of %d differs, with error %v", size, i, fields, r.Err())
				}
			}
			if r.More() || !r.PeerIsListening() || r.Received() != int64(stream.framed) {
				t.Fatalf("frames of %d bytes: received %d of %d", size, r.Received(), stream.framed)
			}
		}
	}
}

func TestMessagesAroundTheFrameSize(t *testing.T) {
	for _, n := range []int{MaxPayload - 2, MaxPayload - 1, MaxPayload, MaxPayload + 1, 2*MaxPayload - 1, 3 * MaxPayload} {
		var stream bytes.Buffer
		data := bytes.Repeat([]byte("setmeet"), n)[:n]
		w, r := NewWriter(&stream), NewReader(&stream)
		w.Bytes(data)
		w.Bits(5, 3)
		if err := w.End(); err != nil || w.Written() != int64(stream.Len()) {
			t.Fatalf("%d bytes: counted %d of %d, with error %v", n, w.Written(), stream.Len(), err)
		}
		r.Begin()
		if !bytes.Equal(r.Append(nil, n), data) || r.Bits(3) != 5 || r.More() || r.Err() != nil || r.Received() != w.Written() {
			t.Errorf("%d bytes came back changed, with error %v", n, r.Err())
		}
	}
}

func readerOf(payload string) *Reader {
	r := NewReader(bytes.NewReader(AppendFrame(nil, Last, []byte(payload))))
	r.Begin()
	return r
}

func TestReaderRejects(t *testing.T) {
	for _, c := range []struct {
		payload string
		read    func(*Reader)
		want    string
	}{
		{"\x02", func(r *Reader) { r.Int("a count", 3, 9) }, "a count of 2, outside 3 to 9"},
		{"\x0a", func(r *Reader) { r.Int("a count", 3, 9) }, "a count of 10, outside 3 to 9"},
		{"\x01", func(r *Reader) { r.Int("a count", 1, 0) }, "a count of 1"},
		{"\x01", func(r *Reader) { r.Int("a count", 1, -5) }, "a count of 1"},
		{"\x02", func(r *Reader) { r.Bool("a flag") }, "a flag of 2"},
		{strings.Repeat("\xff", 9) + "\x02", func(r *Reader) { r.Uint("a size", 0, math.MaxUint64) }, "more than 64 bits"},
		{"\x80", func(r *Reader) { r.Int("a count", 0, 9) }, "stops short"},
		{"\xff", func(r *Reader) { r.Bits(9) }, "stops short"},
		{"\xff\xff\xff\x7fabc", func(r *Reader) { r.Blob(nil, "a length", math.MaxInt32) }, "stops short"},
		{"abc", func(r *Reader) { r.Rest(2) }, "more than 2 bytes"},
		{"\x03\xff", func(r *Reader) { r.Subset("a count", 100, 2) }, "a count of 3"},
		{"\x03\xff", func(r *Reader) { r.Subset("a count", 2, 100) }, "a count of 3"},
		{"\x02\x05", func(r *Reader) { r.Subset("a count", 2, 2) }, "beyond the 2"},
		{"\x01" + strings.Repeat("\x00", 99), func(r *Reader) { r.Subset("a count", 1<<62, 1) }, "beyond the"},
	} {
		r := readerOf(c.payload)
		if c.read(r); r.Err() == nil || !strings.Contains(r.Err().Error(), c.want) {
			t.Errorf("%q: got error %v, want %q", c.payload, r.Err(), c.want)
		}
	}
}

func subsetSize(t *testing.T, values []uint64, universe uint64) int {
	t.Helper()
	var stream bytes.Buffer
	w, r := NewWriter(&stream), NewReader(&stream)
	w.Subset(values, universe)
	_ = w.End()
	r.Begin()
	if got := r.Subset("a count", universe, len(values)); !slices.Equal(got, values) || r.More() || r.Err() != nil {
		t.Fatalf("%v of %d came back as %v, with error %v", values, universe, got, r.Err())
	}
	return int(w.Written())
}

func TestEverySmallSubset(t *testing.T) {
	for universe := range uint64(13) {
		for members := range 1 << universe {
			var values []uint64
			for v := range universe {
				if members>>v&1 != 0 {
					values = append(values, v)
				}
			}
			subsetSize(t, values, universe)
		}
	}
}

func TestSubsetSize(t *testing.T) {
	const n = 5000
	rng := rand.New(rand.NewPCG(1, 2))
	for _, universe := range []uint64{16 * n, 23 * n, 31 * n, 1 << 40, 1 << 62} {
		// All at the far end, the first gap takes thousands of zeros.
		crowded := make([]uint64, n)
		for i := range crowded {
			crowded[i] = universe - n + uint64(i)
		}
		for overhead, values := range map[float64][]uint64{1.65: randomSubset(rng, n, universe), 2.1: crowded} {
			count := float64(len(values))
			got, most := 8*float64(subsetSize(t, values, universe))/count, math.Log2(float64(universe)/count)+overhead
			if got > most {
				t.Errorf("%.2f bits a value below %d, want at most %.2f", got, universe, most)
			}
		}
	}
}

// FuzzReader reads the fields that a script names from any stream.
func FuzzReader(f *testing.F) {
	f.Add([]byte{0, 1, 2, 3}, []byte("\xf9\x01\x07\xfb\xf8\x07\x02hi\x02\x03\xaa\xbb"))
	f.Add([]byte{251}, []byte("\xf8\x06\xff\xff\xff\x7f\x01\x01"))
	f.Add([]byte{252, 2}, []byte("\xf9\x03abc\xfa\x02no"))
	f.Add([]byte{1}, []byte("<html>"))
	f.Fuzz(func(t *testing.T, script, stream []byte) {
		r := NewReader(bytes.NewReader(stream))
		r.Begin()
		for _, op := range script {
			n := uint(op >> 2)
			switch limit := uint64(1) << min(n, 62); op & 3 {
			case 0:
				if v := r.Bits(n); v>>n != 0 {
					t.Fatalf("%d bits hold %x", n, v)
				}
			case 1:
				if v := r.Uint("a number", 1, limit); v < 1 || v > limit {
					t.Fatalf("%d is outside 1 to %d", v, limit)
				}
			case 2:
				if blob := r.Blob(nil, "a length", math.MaxInt32); cap(blob) > 2*len(stream)+8 {
					t.Fatalf("%d bytes made room for %d", len(stream), cap(blob))
				}
			case 3:
				values := r.Subset("a count", limit, math.MaxInt32)
				for i, v := range values {
					if v >= limit || i > 0 && v <= values[i-1] {
						t.Fatalf("%v is no ascending subset of %d", values, limit)
					}
				}
			}
		}
		if r.Received() > int64(len(stream)) {
			t.Fatalf("counted %d of %d bytes", r.Received(), len(stream))
		}
	})
}
