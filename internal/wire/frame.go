// Package wire turns messages into frames, and numbers and bit strings into
// messages. It allocates only for bytes that have really arrived.
// docs/protocol.md gives the format.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// Kind is the first byte of a frame. None of them can occur in UTF-8, so text
// where a peer should be is known by its first byte.
type Kind byte

// The kinds of frame. Those from Keepalive on are one byte and no more.
const (
	Last      Kind = 0xf8 + iota // a message's final bytes
	Part                         // some of a message's bytes; more follow
	Error                        // why the sender ends the session, as text
	Keepalive                    // a sign of life
	Ping                         // a keepalive that asks for a Pong
	Pong
)

// MaxPayload bounds a frame.
const MaxPayload = 1 << 16

const errorMax = 1024

// ErrHangUp means that the stream ended inside a session.
var ErrHangUp = errors.New("the peer hung up before the session ended")

// A PeerError is the reason that a peer gave for ending the session, made safe
// to print.
type PeerError string

func (e PeerError) Error() string { return "the peer says: " + string(e) }

// A ForeignError holds the first bytes of something that is not a frame.
type ForeignError string

func (e ForeignError) Error() string {
	return fmt.Sprintf("the peer does not speak setmeet: it sent %q", string(e))
}

// AppendFrame appends a Last, Part or Error frame.
func AppendFrame(dst []byte, kind Kind, payload []byte) []byte {
	dst = binary.AppendUvarint(append(dst, byte(kind)), uint64(len(payload)))
	return append(dst, payload...)
}

// ErrorFrame returns the frame that ends a session with the given reason.
func ErrorFrame(reason error) []byte {
	text := reason.Error()
	return AppendFrame(nil, Error, []byte(text[:min(len(text), errorMax)]))
}

// ReadFrame reads one frame, and no byte beyond it, with its payload into buf.
// An Error frame comes back as a PeerError.
func ReadFrame(r io.Reader, buf []byte) (Kind, []byte, error) {
	source := &byteReader{r: r}
	first, err := source.ReadByte()
	if err != nil {
		return 0, nil, hangUp(err)
	}
	kind := Kind(first)
	if kind < Last || kind > Pong {
		return 0, nil, foreign(first, r)
	}
	if kind >= Keepalive {
		return kind, buf[:0], nil
	}
	size, err := binary.ReadUvarint(source)
	if source.err != nil {
		return 0, nil, hangUp(source.err)
	}
	if err != nil {
		return 0, nil, Malformed("a frame length of more than 64 bits")
	}
	if size > MaxPayload || size == 0 && kind == Part {
		return 0, nil, Malformed("a frame of %d bytes", size)
	}
	buf = slices.Grow(buf[:0], int(size)+slack)[:size]
	if _, err := io.ReadFull(r, buf); err != nil {
		return 0, nil, hangUp(err)
	}
	if kind == Error {
		return 0, nil, PeerError(Printable(string(buf[:min(size, errorMax)])))
	}
	return kind, buf, nil
}

// Malformed returns the error for a peer that broke the protocol by sending
// the thing described.
func Malformed(format string, args ...any) error {
	return fmt.Errorf("the peer broke the protocol: it sent "+format, args...)
}

// Printable replaces whatever in a peer's text could steer a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

func hangUp(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrHangUp
	}
	return err
}

// foreign quotes the rest of the line, as far as one read delivers it.
func foreign(first byte, r io.Reader) error {
	text := append(make([]byte, 0, 80), first)
	n, _ := r.Read(text[1:cap(text)]) // the excerpt is only a courtesy
	line, _, _ := strings.Cut(strings.TrimLeft(string(text[:1+n]), "\r\n"), "\n")
	return ForeignError(strings.TrimSuffix(line, "\r"))
}

type byteReader struct {
	r   io.Reader
	buf [1]byte
	err error // of the latest read
}

func (b *byteReader) ReadByte() (byte, error) {
	_, b.err = io.ReadFull(b.r, b.buf[:])
	return b.buf[0], b.err
}
