package wire

import (
	"encoding/binary"
	"io"
)

// A Writer writes messages. It hands the stream one whole frame per Write, so
// a transport may put keepalives between any two. After an error it discards
// everything, and Err and End report that error.
type Writer struct {
	w       io.Writer
	pending []byte
	frame   []byte
	word    uint64 // bits not yet in pending, the earliest lowest
	used    uint
	written int64
	err     error
}

// NewWriter returns a Writer on w.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w} }

// Written returns the number of bytes sent, frame headers included.
func (w *Writer) Written() int64 { return w.written }

// Err returns the first error of the stream.
func (w *Writer) Err() error { return w.err }

// Bits writes v, which must fit in n ≤ 64 bits, lowest bit first.
func (w *Writer) Bits(v uint64, n uint) {
	w.word |= v << w.used
	w.used += n
	if w.used >= 64 {
		w.pending = binary.LittleEndian.AppendUint64(w.pending, w.word)
		w.used -= 64
		w.word = v >> (n - w.used)
		w.spill()
	}
}

// Align pads a run of bits with zeros to a whole byte.
func (w *Writer) Align() {
	for ; w.used > 0; w.used -= min(w.used, 8) {
		w.pending = append(w.pending, byte(w.word))
		w.word >>= 8
	}
}

// Uint writes a varint. Like every field but Bits, it starts on a whole byte.
func (w *Writer) Uint(v uint64) {
	w.Align()
	w.pending = binary.AppendUvarint(w.pending, v)
	w.spill()
}

// Int writes a count as a varint.
func (w *Writer) Int(v int) { w.Uint(uint64(v)) }

// Bool writes a flag as the varint 0 or 1.
func (w *Writer) Bool(v bool) {
	if v {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Bytes writes data as it is.
func (w *Writer) Bytes(data []byte) {
	w.Align()
	for len(data) > 0 {
		n := min(len(data), MaxPayload)
		w.pending = append(w.pending, data[:n]...)
		data = data[n:]
		w.spill()
	}
}

// Blob writes data after its length.
func (w *Writer) Blob(data []byte) {
	w.Int(len(data))
	w.Bytes(data)
}

// Flush sends the message so far, for the peer to start on.
func (w *Writer) Flush() {
	w.Align()
	w.spill()
	if len(w.pending) > 0 {
		w.send(Part, len(w.pending))
	}
}

// End sends the rest of the message.
func (w *Writer) End() error {
	w.Align()
	w.spill()
	w.send(Last, len(w.pending))
	return w.err
}

// Abort gives up the message, and tells the peer why.
func (w *Writer) Abort(reason error) {
	if w.err == nil {
		_, w.err = w.w.Write(ErrorFrame(reason))
	}
}

// spill sends a frame once there is more than one can hold.
func (w *Writer) spill() {
	if len(w.pending) > MaxPayload {
		w.send(Part, MaxPayload)
	}
}

func (w *Writer) send(kind Kind, n int) {
	if w.err == nil {
		w.frame = AppendFrame(w.frame[:0], kind, w.pending[:n])
		_, w.err = w.w.Write(w.frame)
		w.written += int64(len(w.frame))
	}
	w.pending = append(w.pending[:0], w.pending[n:]...)
}
