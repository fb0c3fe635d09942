package methods

import (
	"errors"
	"io"

	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect"
)

// Greet sends a baseline's hello, which is the size of the server's set.
func Greet(stream io.ReadWriter, size int) (*wire.Reader, *wire.Writer) {
	in, out := wire.NewReader(stream), wire.NewWriter(stream)
	out.Int(size)
	_ = out.End() // the next End repeats any error
	in.Begin()
	return in, out
}

// Greeted reads that hello, and starts the clock.
func (s *Session) Greeted() (in *wire.Reader, out *wire.Writer, theirs int) {
	in, out = wire.NewReader(s), wire.NewWriter(s)
	in.Begin()
	theirs = in.Int("a set size", 0, intersect.MaxLen)
	s.Start()
	in.Begin()
	return in, out, theirs
}

// naive has both sides send everything at once, each looking keys up as they arrive.
var naive = Method{
	Name: "naive",
	Store: func(theirs [][]byte) Server {
		stored := newIndex(theirs)
		return func(stream io.ReadWriter, _ uint64) error {
			in, out := Greet(stream, len(theirs))
			in.More() // the client starts
			sent := sendAll(out, theirs)
			_, err := receiveAll(in, stored)
			return errors.Join(err, <-sent)
		}
	},
	Meet: func(s *Session) error {
		in, out, _ := s.Greeted()
		sent := sendAll(out, s.Mine)
		shared, err := receiveAll(in, newIndex(s.Mine))
		s.Finish(shared)
		return errors.Join(err, <-sent)
	},
}

func sendAll(out *wire.Writer, keys [][]byte) <-chan error {
	sent := make(chan error, 1)
	go func() {
		for _, key := range keys {
			out.Blob(key)
		}
		sent <- out.End()
	}()
	return sent
}

func receiveAll(in *wire.Reader, mine *index) ([]bool, error) {
	shared := make([]bool, len(mine.keys))
	batches := parallel.Locate(mine.findAll, func(_ []byte, place int) error {
		if place >= 0 {
			shared[place] = true
		}
		return nil
	})
	for key := []byte(nil); in.More(); {
		key = in.Blob(key[:0], "a key's length", intersect.MaxElementSize)
		_ = batches.Add(key) // the visit cannot fail
	}
	return shared, errors.Join(batches.Wait(), in.Err())
}
