package methods

import (
	"io"

	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect"
)

// SendHello begins the server's side of a method that has a protocol of its own.
// The hello is the size of the server's set.
func SendHello(stream io.ReadWriter, size int) (*wire.Reader, *wire.Writer) {
	in := wire.NewReader(stream)
	out := wire.NewWriter(stream)
	out.Int(size)
	_ = out.End() // The next End repeats any error.
	in.Begin()
	return in, out
}

// ReadHello begins the client's side: it reads what SendHello sent, and starts the clock.
func (s *Session) ReadHello() (in *wire.Reader, out *wire.Writer, theirs int) {
	in = wire.NewReader(s)
	out = wire.NewWriter(s)
	in.Begin()
	theirs = in.Int("a set size", 0, intersect.MaxLen)
	s.Start()
	in.Begin()
	return in, out, theirs
}
