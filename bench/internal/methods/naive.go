package methods

import (
	"errors"
	"io"

	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect"
)

// naive has both sides send everything at once, each looking keys up as they arrive.
var naive = Method{
	Info: Info{
		Name: "naive", Role: Naive, Brief: "sends every key",
		About: "In naive, both sides send all their keys at once; in a browser or against a server, one after the other.",
	},
	Prepare: func(theirs [][]byte) Server {
		stored := newIndex(theirs)
		return func(stream io.ReadWriter, _ uint64) error {
			in, out := SendHello(stream, len(theirs))
			in.More() // This waits for the client, whose clock must have started.
			sent := sendAll(out, theirs)
			_, err := receiveAll(in, stored)
			return errors.Join(err, <-sent)
		}
	},
	Client: func(s *Session) error {
		in, out, _ := s.ReadHello()
		sent := sendAll(out, s.Mine)
		shared, err := receiveAll(in, newIndex(s.Mine))
		s.Finish(shared)
		return errors.Join(err, <-sent)
	},
}

// sendAll sends the keys in the background, and then reports on the channel.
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

// receiveAll reads the other side's keys, and returns which of this side's were among them.
func receiveAll(in *wire.Reader, mine *index) ([]bool, error) {
	shared := make([]bool, len(mine.keys))
	batches := parallel.Locate(mine.findAll, func(_ []byte, place int) error {
		if place >= 0 {
			shared[place] = true
		}
		return nil
	})
	var key []byte
	for in.More() {
		key = in.Blob(key[:0], "a key's length", intersect.MaxElementSize)
		_ = batches.Add(key) // Only the visit above could fail, and it never does.
	}
	return shared, errors.Join(batches.Wait(), in.Err())
}
