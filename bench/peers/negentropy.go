package main

import (
	"encoding/hex"
	"errors"
	"io"
	"sync"

	"github.com/nbd-wtf/go-nostr/nip77/negentropy"
	"github.com/nbd-wtf/go-nostr/nip77/negentropy/storage/vector"
	"github.com/zeebo/blake3"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
)

// vectorOf returns the library's storage for the keys, and each key's id. The library
// wants an id of 32 bytes, in hex.
func vectorOf(keys [][]byte) (*vector.Vector, []string) {
	names := make([]string, len(keys))
	v := vector.New()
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

// send decodes a message, which the library gives in hex, so that it crosses at half the size.
func send(out *wire.Writer, message string) error {
	data, err := hex.DecodeString(message)
	out.Blob(data)
	return errors.Join(err, out.End())
}

func receive(in *wire.Reader) (string, error) {
	data := in.Blob(nil, "a message's length", 1<<30)
	in.More() // This reads the end of the message.
	defer in.Begin()
	return hex.EncodeToString(data), in.Err()
}

var negentropyMethod = methods.Method{Info: methods.Negentropy, Prepare: prepareNegentropy, Client: negentropyClient}

func prepareNegentropy(theirs [][]byte) methods.Server {
	v, _ := vectorOf(theirs)
	return func(stream io.ReadWriter, _ uint64) error {
		in, out := methods.SendHello(stream, len(theirs))
		session := negentropy.New(v, 0)
		for {
			message, err := receive(in)
			if err != nil || message == "" { // An empty message ends the session.
				return err
			}
			reply, err := session.Reconcile(message)
			if err != nil {
				return err
			}
			if err := send(out, reply); err != nil {
				return err
			}
		}
	}
}

func negentropyClient(s *methods.Session) error {
	in, out, _ := s.ReadHello()
	v, names := vectorOf(s.Mine)
	session := negentropy.New(v, 0)
	onlyMine := map[string]bool{}
	var drained sync.WaitGroup
	drained.Go(func() {
		for name := range session.Haves {
			onlyMine[name] = true
		}
	})
	drained.Go(func() {
		for range session.HaveNots { // These are not needed, but the session blocks until they are taken.
		}
	})
	message := session.Start()
	for message != "" {
		if err := send(out, message); err != nil {
			return err
		}
		reply, err := receive(in)
		if err != nil {
			return err
		}
		message, err = session.Reconcile(reply)
		if err != nil {
			return err
		}
	}
	drained.Wait()
	shared := make([]bool, len(names))
	for i, name := range names {
		shared[i] = !onlyMine[name]
	}
	s.Finish(shared)
	return send(out, "")
}
