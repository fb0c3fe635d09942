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

// sendFilter picks the rate that gives the fewest bytes when the sets are disjoint.
func sendFilter(out *wire.Writer, keys [][]byte, others int) error {
	n := max(len(keys), 1)
	filter := bloom.NewWithEstimates(uint(n), min(float64(n)/(float64(max(others, 1))*hashBits*math.Ln2*math.Ln2), 0.5))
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
	if in.More(); in.Err() != nil {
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
			passed, places = append(passed, key), append(places, i)
		}
	}
	return passed, places, nil
}

// bloomMethod has the smaller side send a filter, and the other the hashes of what
// passes it. A bitmap then tells that side too.
var bloomMethod = methods.Method{
	Name: "bloom",
	Store: func(theirs [][]byte) methods.Server {
		match := methods.MatchHashes(theirs)
		return func(stream io.ReadWriter, _ uint64) error {
			in, out := methods.Greet(stream, len(theirs))
			if mine := in.Int("a set size", 0, math.MaxInt32); mine > len(theirs) {
				err := sendFilter(out, theirs, mine)
				in.Begin()
				bitmap, _ := match(in)
				out.Bytes(bitmap)
				return errors.Join(err, in.Err(), out.End())
			}
			passed, _, err := passing(in, theirs)
			if err == nil {
				_, err = methods.Offer(methods.ListHashes(passed), in, out)
			}
			return err
		}
	},
	Meet: func(s *methods.Session) error {
		in, out, theirs := s.Greeted()
		if out.Int(len(s.Mine)); len(s.Mine) <= theirs {
			err := sendFilter(out, s.Mine, theirs)
			bitmap, shared := methods.MatchHashes(s.Mine)(in)
			s.Finish(shared)
			out.Bytes(bitmap)
			return errors.Join(err, in.Err(), out.End())
		}
		_ = out.End() // the next End repeats any error
		passed, places, err := passing(in, s.Mine)
		if err != nil {
			return err
		}
		found, err := methods.Offer(methods.ListHashes(passed), in, out)
		shared := make([]bool, len(s.Mine))
		for i, yes := range found {
			shared[places[i]] = yes
		}
		s.Finish(shared)
		return err
	},
}
