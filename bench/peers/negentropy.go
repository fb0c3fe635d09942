package main

import (
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/nbd-wtf/go-nostr/nip77/negentropy"
	"github.com/nbd-wtf/go-nostr/nip77/negentropy/storage/vector"
	"github.com/zeebo/blake3"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
)

// vectorOf also returns each key's id. The library wants 32 bytes, in hex.
func vectorOf(keys [][]byte) (*vector.Vector, []string) {
	names, v := make([]string, len(keys)), vector.New()
	parallel.Spans(len(keys), func(_ *struct{}, lo, hi int) {
		for i := lo; i < hi; i++ {
			sum := blake3.Sum256(keys[i])
			names[i] = hex.EncodeToString(sum[:])
		}
	})
	for _, name := range names {
		v.Insert(0, name)
	}
	v.Seal()
	return v, names
}

// The library's messages are hex too. They cross as bytes, which halves them.
func send(out *wire.Writer, message string) error {
	data, err := hex.DecodeString(message)
	out.Blob(data)
	return errors.Join(err, out.End())
}

func receive(in *wire.Reader) (string, error) {
	data := in.Blob(nil, "a message's length", 1<<30)
	in.More()
	defer in.Begin()
	return hex.EncodeToString(data), in.Err()
}

var negentropyMethod = methods.Method{
	Name: "negentropy",
	Store: func(theirs [][]byte) methods.Server {
		v, _ := vectorOf(theirs)
		return func(stream io.ReadWriter, _ uint64) error {
			in, out := methods.Greet(stream, len(theirs))
			for n := negentropy.New(v, 0); ; {
				message, err := receive(in)
				if err != nil || message == "" {
					return err
				}
				if message, err = n.Reconcile(message); err != nil {
					return err
				}
				if err := send(out, message); err != nil {
					return err
				}
			}
		}
	},
	Meet: func(s *methods.Session) error {
		in, out, _ := s.Greeted()
		v, names := vectorOf(s.Mine)
		n, onlyMine := negentropy.New(v, 0), map[string]bool{}
		var drained sync.WaitGroup
		drained.Go(func() {
			for name := range n.Haves {
				onlyMine[name] = true
			}
		})
		drained.Go(func() {
			for range n.HaveNots { // they are not needed, but would block it
			}
		})
		for message := n.Start(); message != ""; {
			err := send(out, message)
			if err == nil {
				message, err = receive(in)
			}
			if err == nil {
				message, err = n.Reconcile(message)
			}
			if err != nil {
				return err
			}
		}
		drained.Wait()
		shared := slices.Repeat([]bool{true}, len(names))
		for i, name := range names {
			shared[i] = !onlyMine[name]
		}
		s.Finish(shared)
		return send(out, "")
	},
}
