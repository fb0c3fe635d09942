package wire

import (
	"encoding/binary"
	"io"
	"math/bits"
)

// slack is spare capacity behind a payload, for loading whole words at its end.
const slack = 8

// A Reader reads messages, holding one frame at a time. After an error every
// read returns zero, so a decoder checks Err in its loops and at its end.
type Reader struct {
	r     io.Reader
	frame []byte
	at    uint // bits of frame consumed
	last  bool // frame ends its message
	read  int64
	err   error
}

// NewReader returns a Reader on r, between messages.
func NewReader(r io.Reader) *Reader { return &Reader{r: r, last: true} }

// Received returns the number of bytes read, with frame headers and without keepalives.
func (r *Reader) Received() int64 { return r.read }

// Err returns the first error, of the stream or of its contents.
func (r *Reader) Err() error { return r.err }

// Reject records that the peer sent the thing described, which is not allowed.
func (r *Reader) Reject(format string, args ...any) { r.Fail(Malformed(format, args...)) }

// Fail records err, unless an earlier one stands.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
		r.frame = nil
		r.at = 0
	}
}

// PeerIsListening reports whether the peer has finished its message.
func (r *Reader) PeerIsListening() bool { return r.last }

// Begin starts on the next message.
func (r *Reader) Begin() {
	r.frame = r.frame[:0]
	r.at = 0
	r.last = false
}

// More reports whether the message has another byte.
func (r *Reader) More() bool {
	r.Align()
	return r.fill()
}

// fill makes sure of an unread bit in frame, if the message has one.
func (r *Reader) fill() bool {
	for r.left() == 0 {
		if r.last || r.err != nil {
			return false
		}
		kind, payload, err := ReadFrame(r.r, r.frame)
		if err != nil {
			r.Fail(err)
			return false
		}
		r.frame = payload
		r.at = 0
		r.last = kind == Last
		if kind < Keepalive {
			r.read += int64(1 + (bits.Len(uint(len(payload))|1)+6)/7 + len(payload))
		}
	}
	return true
}

// need is fill for a message that must go on.
func (r *Reader) need() bool {
	if r.fill() {
		return true
	}
	r.Reject("a message that stops short")
	return false
}

// left returns how many bits of the frame are unread.
func (r *Reader) left() uint { return uint(len(r.frame))*8 - r.at }

// peek returns the frame's next n bits, at least one and at most 57.
func (r *Reader) peek() (word uint64, n uint) {
	n = min(r.left(), 57)
	start := r.at >> 3
	return binary.LittleEndian.Uint64(r.frame[start:start+8]) >> (r.at & 7) & (1<<n - 1), n
}

// Bits reads n ≤ 64 bits.
func (r *Reader) Bits(n uint) uint64 {
	var v uint64
	for got := uint(0); got < n; {
		if r.left() == 0 && !r.need() {
			return 0
		}
		word, have := r.peek()
		take := min(have, n-got)
		v |= word & (1<<take - 1) << got
		r.at += take
		got += take
	}
	return v
}

// zeros reads up to and including the next one bit, and counts the zeros
// before it. It gives up once there are more than limit.
func (r *Reader) zeros(limit uint64) uint64 {
	var n uint64
	for n <= limit && (r.left() > 0 || r.need()) {
		word, have := r.peek()
		if word != 0 {
			run := uint(bits.TrailingZeros64(word))
			r.at += run + 1
			return n + uint64(run)
		}
		r.at += have
		n += uint64(have)
	}
	return n
}

// Align skips the padding after a run of bits.
func (r *Reader) Align() { r.at = (r.at + 7) &^ 7 }

// Uint reads a varint, and rejects one outside [least, most] by the given name.
// After an error it returns least, so the result is always safe to use.
func (r *Reader) Uint(name string, least, most uint64) uint64 {
	r.Align()
	var v uint64
	for shift := 0; ; shift += 7 {
		b := r.Bits(8)
		if shift == 63 && b > 1 {
			r.Reject("%s of more than 64 bits", name)
			break
		}
		v |= b & 0x7f << shift
		if b < 0x80 {
			break
		}
	}
	if v < least || v > most {
		r.Reject("%s of %d, outside %d to %d", name, v, least, most)
	}
	if r.err != nil {
		return least
	}
	return v
}

// Int is Uint for counts.
func (r *Reader) Int(name string, least, most int) int {
	return int(r.Uint(name, uint64(least), uint64(max(most, 0))))
}

// Bool reads a flag.
func (r *Reader) Bool(name string) bool { return r.Uint(name, 0, 1) == 1 }

// Rest returns the rest of the message, which may be at most `most` bytes.
func (r *Reader) Rest(most int) (rest []byte) {
	for r.More() {
		rest = append(rest, byte(r.Bits(8)))
		if len(rest) > most {
			r.Reject("more than %d bytes that mean nothing", most)
		}
	}
	return rest
}

// Append appends the next n bytes to dst, which grows only as they arrive.
func (r *Reader) Append(dst []byte, n int) []byte {
	r.Align()
	for n > 0 && r.need() {
		take := min(n, int(r.left()/8))
		dst = append(dst, r.frame[r.at/8:][:take]...)
		r.at += uint(take) * 8
		n -= take
	}
	return dst
}

// Blob appends a length-prefixed string of at most `most` bytes to dst.
func (r *Reader) Blob(dst []byte, name string, most int) []byte {
	return r.Append(dst, r.Int(name, 0, most))
}
