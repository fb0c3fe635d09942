package main

import (
	"errors"
	"io"
	"math"

	"github.com/bits-and-blooms/bloom/v3"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
)

// hashBits is about what a key costs that passes the filter.
const hashBits = 56

// sendFilter sends a filter of the keys, with the rate of false positives that gives
// the fewest bytes when the other side has so many keys and shares none.
func sendFilter(out *wire.Writer, keys [][]byte, others int) error {
	n := max(len(keys), 1)
	rate := float64(n) / (float64(max(others, 1)) * hashBits * math.Ln2 * math.Ln2)
	filter := bloom.NewWithEstimates(uint(n), min(rate, 0.5))
	for _, key := range keys {
		filter.Add(key)
	}
	data, err := filter.MarshalBinary()
	out.Blob(data)
	return errors.Join(err, out.End())
}

// passing returns the keys that pass the other side's filter, and their places.
func passing(in *wire.Reader, keys [][]byte) (passed [][]byte, places []int, err error) {
	var filter bloom.BloomFilter
	data := in.Blob(nil, "a filter's length", 1<<30)
	in.More() // This reads the end of the message.
	if in.Err() != nil {
		return nil, nil, in.Err()
	}
	if err := filter.UnmarshalBinary(data); err != nil {
		return nil, nil, err
	}
	passes := make([]bool, len(keys))
	parallel.Spans(len(keys), func(_ *struct{}, lo, hi int) {
		for i := lo; i < hi; i++ {
			passes[i] = filter.Test(keys[i])
		}
	})
	for i, key := range keys {
		if passes[i] {
			passed = append(passed, key)
			places = append(places, i)
		}
	}
	return passed, places, nil
}

// bloomMethod has the smaller side send a filter, and the other send the hashes of
// its keys that pass. A bitmap then tells that side the result too.
var bloomMethod = methods.Method{Info: methods.Bloom, Prepare: prepareBloom, Client: bloomClient}

func prepareBloom(theirs [][]byte) methods.Server {
	match := methods.MatchHashes(theirs)
	return func(stream io.ReadWriter, _ uint64) error {
		in, out := methods.SendHello(stream, len(theirs))
		clientSize := in.Int("a set size", 0, math.MaxInt32)
		if clientSize > len(theirs) {
			err := sendFilter(out, theirs, clientSize)
			in.Begin()
			bitmap, _ := match(in)
			out.Bytes(bitmap)
			return errors.Join(err, in.Err(), out.End())
		}
		passed, _, err := passing(in, theirs)
		if err != nil {
			return err
		}
		_, err = methods.SendList(methods.ListHashes(passed), in, out)
		return err
	}
}

func bloomClient(s *methods.Session) error {
	in, out, theirs := s.ReadHello()
	out.Int(len(s.Mine))
	if len(s.Mine) <= theirs {
		err := sendFilter(out, s.Mine, theirs)
		bitmap, shared := methods.MatchHashes(s.Mine)(in)
		s.Finish(shared)
		out.Bytes(bitmap)
		return errors.Join(err, in.Err(), out.End())
	}
	_ = out.End() // The next End repeats any error.
	passed, places, err := passing(in, s.Mine)
	if err != nil {
		return err
	}
	found, err := methods.SendList(methods.ListHashes(passed), in, out)
	shared := make([]bool, len(s.Mine))
	for i, place := range places[:len(found)] {
		shared[place] = found[i]
	}
	s.Finish(shared)
	return err
}
