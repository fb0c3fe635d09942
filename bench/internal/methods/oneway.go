package methods

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/xxh3"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect"
)

// A Lister sends a set as a sorted list, and returns each key's rank in it.
type Lister func(out *wire.Writer) (ranks []int32, length int)

// A Matcher reads such a list. It returns which of its entries this side has,
// and which of this side's keys are in it.
type Matcher func(in *wire.Reader) (bitmap []byte, shared []bool)

// oneWay has the smaller side send a list, and get a bitmap back. A server has
// prepared both of its possible parts.
func oneWay(name string, asLister func([][]byte) Lister, asMatcher func([][]byte) Matcher) Method {
	return Method{
		Name: name,
		Store: func(theirs [][]byte) Server {
			list, match := asLister(theirs), asMatcher(theirs)
			return func(stream io.ReadWriter, _ uint64) error {
				in, out := Greet(stream, len(theirs))
				if in.Bool("who is smaller") {
					bitmap, _ := match(in)
					out.Bytes(bitmap)
					return errors.Join(in.Err(), out.End())
				}
				_, err := Offer(list, in, out)
				return err
			}
		},
		Meet: func(s *Session) error {
			in, out, theirs := s.Greeted()
			if out.Bool(len(s.Mine) <= theirs); len(s.Mine) <= theirs {
				shared, err := Offer(asLister(s.Mine), in, out)
				s.Finish(shared)
				return err
			}
			_ = out.End() // the next End repeats any error
			bitmap, shared := asMatcher(s.Mine)(in)
			s.Finish(shared)
			out.Bytes(bitmap)
			return errors.Join(in.Err(), out.End())
		},
	}
}

// Offer sends a list, and returns which of its keys the other side has.
func Offer(list Lister, in *wire.Reader, out *wire.Writer) ([]bool, error) {
	ranks, length := list(out)
	if err := out.End(); err != nil {
		return nil, err
	}
	in.Begin()
	bitmap, shared := in.Append(nil, (length+7)/8), make([]bool, len(ranks))
	if in.More(); in.Err() != nil {
		return nil, in.Err()
	}
	for i, rank := range ranks {
		shared[i] = bitmap[rank/8]>>(rank%8)&1 != 0
	}
	return shared, nil
}

func mark(bitmap []byte, rank int, on bool) []byte {
	if rank%8 == 0 {
		bitmap = append(bitmap, 0)
	}
	if on {
		bitmap[rank/8] |= 1 << (rank % 8)
	}
	return bitmap
}

// sortBy orders the keys by a word of each, with the radix sort that ids get. An
// entry's Hi is the word, and its Lo the key's place.
func sortBy(keys [][]byte, word func([]byte) uint64) []ids.ID {
	entries := make([]ids.ID, len(keys))
	parallel.Spans(len(keys), func(_ *struct{}, lo, hi int) {
		for i := lo; i < hi; i++ {
			binary.LittleEndian.PutUint64(entries[i][:], word(keys[i]))
			binary.LittleEndian.PutUint64(entries[i][8:], uint64(i))
		}
	})
	return ids.Sort(entries)
}

// hashes lists 64-bit hashes as Rice-coded gaps. XXH3 is the fastest that would
// do, though keys can be chosen to collide in it.
var hashes = oneWay("hashes", ListHashes, MatchHashes)

// ListHashes is the part of hashes that sends.
func ListHashes(keys [][]byte) Lister {
	entries := sortBy(keys, hash64)
	return func(out *wire.Writer) ([]int32, int) {
		values, ranks := make([]uint64, 0, len(keys)), make([]int32, len(keys))
		for i := range entries {
			if i == 0 || entries[i].Hi() != entries[i-1].Hi() {
				values = append(values, entries[i].Hi())
			}
			ranks[entries[i].Lo()] = int32(len(values) - 1)
		}
		out.Subset(values, math.MaxUint64)
		return ranks, len(values)
	}
}

// MatchHashes is the part that answers.
func MatchHashes(keys [][]byte) Matcher {
	entries := sortBy(keys, hash64)
	return func(in *wire.Reader) (bitmap []byte, shared []bool) {
		shared = make([]bool, len(keys))
		at := 0
		for rank, value := range in.Subset("a count of hashes", math.MaxUint64, intersect.MaxLen) {
			at = ids.Gallop(len(entries), at, func(i int) bool { return entries[i].Hi() >= value })
			bitmap = mark(bitmap, rank, at < len(entries) && entries[at].Hi() == value)
			for ; at < len(entries) && entries[at].Hi() == value; at++ {
				shared[entries[at].Lo()] = true
			}
		}
		return bitmap, shared
	}
}

func hash64(key []byte) uint64 { return min(xxh3.Hash(key), math.MaxUint64-1) }

// naiveZstd lists the keys themselves, each less the start that it shares with the
// one before, under zstd. Both ends work as the bytes cross.
var naiveZstd = oneWay("naive-zstd",
	func(keys [][]byte) Lister {
		entries := sortBy(keys, func(key []byte) uint64 {
			var start [8]byte
			copy(start[:], key)
			return binary.BigEndian.Uint64(start[:])
		})
		for lo, hi := 0, 0; lo < len(entries); lo = hi {
			for hi++; hi < len(entries) && entries[hi].Hi() == entries[lo].Hi(); {
				hi++
			}
			slices.SortFunc(entries[lo:hi], func(a, b ids.ID) int { return bytes.Compare(keys[a.Lo()], keys[b.Lo()]) })
		}
		return func(out *wire.Writer) ([]int32, int) {
			encoder, _ := zstd.NewWriter(frames{out: out}) // only an option can fail, and only out after that
			ranks := make([]int32, len(keys))
			var last, buffer []byte
			for rank := range entries {
				key, same := keys[entries[rank].Lo()], 0
				for same < min(len(key), len(last)) && key[same] == last[same] {
					same++
				}
				buffer = append(binary.AppendUvarint(binary.AppendUvarint(buffer, uint64(same)), uint64(len(key)-same)), key[same:]...)
				if ranks[entries[rank].Lo()], last = int32(rank), key; len(buffer) > 32<<10 || rank == len(keys)-1 {
					_, _ = encoder.Write(buffer)
					buffer = buffer[:0]
				}
			}
			_ = encoder.Close()
			return ranks, len(keys)
		}
	},
	func(keys [][]byte) Matcher {
		mine := newIndex(keys)
		return func(in *wire.Reader) (bitmap []byte, shared []bool) {
			shared = make([]bool, len(keys))
			rank := 0
			batches := parallel.Locate(mine.findAll, func(_ []byte, place int) error {
				if bitmap, rank = mark(bitmap, rank, place >= 0), rank+1; place >= 0 {
					shared[place] = true
				}
				return nil
			})
			if err := batches.Feed(frontCoded(in)); err != nil {
				in.Fail(err)
			}
			return bitmap, shared
		}
	})

func frontCoded(in *wire.Reader) func(func([]byte, error) bool) {
	return func(yield func([]byte, error) bool) {
		decoder, _ := zstd.NewReader(&frames{in: in}) // only an option can fail
		defer decoder.Close()
		var key []byte
		for list := bufio.NewReaderSize(decoder, 64<<10); ; {
			same, err := binary.ReadUvarint(list)
			if errors.Is(err, io.EOF) {
				return
			}
			more, failure := binary.ReadUvarint(list)
			key = slices.Grow(key[:same], int(more))[:same+more]
			_, cut := io.ReadFull(list, key[same:])
			if !yield(key, cmp.Or(err, failure, cut)) {
				return
			}
		}
	}
}

// frames make the rest of a message a stream, as blobs.
type frames struct {
	in     *wire.Reader
	out    *wire.Writer
	unread []byte
}

func (f frames) Write(data []byte) (int, error) {
	f.out.Blob(data)
	return len(data), f.out.Err()
}

func (f *frames) Read(p []byte) (int, error) {
	for len(f.unread) == 0 {
		if !f.in.More() {
			return 0, cmp.Or(f.in.Err(), io.EOF)
		}
		f.unread = f.in.Blob(nil, "a block's length", intersect.MaxElementSize)
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}
