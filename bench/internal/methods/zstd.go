package methods

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/klauspost/compress/zstd"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/intersect"
)

// naiveZstd lists the keys themselves under zstd. The list is front-coded: each key
// leaves out the prefix that it shares with the one before. Both ends work as the bytes cross.
var naiveZstd = oneWay(
	Info{
		Name: "naive-zstd", Role: Baseline, Brief: "sends one set, compressed",
		About: "In naive-zstd, the smaller side sends its sorted keys, front-coded, under zstd, and gets a bitmap back.",
	},
	listKeys, matchKeys)

// sortKeys sorts by the first eight bytes, and then compares whole keys only where those tie.
func sortKeys(keys [][]byte) []ids.ID {
	entries := sortBy(keys, func(key []byte) uint64 {
		var start [8]byte
		copy(start[:], key)
		return binary.BigEndian.Uint64(start[:])
	})
	for lo := 0; lo < len(entries); {
		hi := lo + 1
		for hi < len(entries) && entries[hi].Hi() == entries[lo].Hi() {
			hi++
		}
		slices.SortFunc(entries[lo:hi], func(a, b ids.ID) int { return bytes.Compare(keys[a.Lo()], keys[b.Lo()]) })
		lo = hi
	}
	return entries
}

func listKeys(keys [][]byte) Lister {
	entries := sortKeys(keys)
	return func(out *wire.Writer) ([]int32, int) {
		// The encoder fails only for a bad option or when out does, and out keeps its error.
		encoder, _ := zstd.NewWriter(blobWriter{out})
		ranks := make([]int32, len(keys))
		var previous, buffer []byte
		for rank := range entries {
			place := entries[rank].Lo()
			key := keys[place]
			prefix := 0
			for prefix < min(len(key), len(previous)) && key[prefix] == previous[prefix] {
				prefix++
			}
			buffer = binary.AppendUvarint(buffer, uint64(prefix))
			buffer = binary.AppendUvarint(buffer, uint64(len(key)-prefix))
			buffer = append(buffer, key[prefix:]...)
			ranks[place] = int32(rank)
			previous = key
			if len(buffer) > 32<<10 || rank == len(keys)-1 {
				_, _ = encoder.Write(buffer)
				buffer = buffer[:0]
			}
		}
		_ = encoder.Close()
		return ranks, len(keys)
	}
}

func matchKeys(keys [][]byte) Matcher {
	mine := newIndex(keys)
	return func(in *wire.Reader) (bitmap []byte, shared []bool) {
		shared = make([]bool, len(keys))
		rank := 0
		batches := parallel.Locate(mine.findAll, func(_ []byte, place int) error {
			bitmap = appendBit(bitmap, rank, place >= 0)
			rank++
			if place >= 0 {
				shared[place] = true
			}
			return nil
		})
		if err := batches.Feed(readKeys(in)); err != nil {
			in.Fail(err)
		}
		return bitmap, shared
	}
}

// readKeys decodes what listKeys sent. Each key is valid only until the next.
func readKeys(in *wire.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		decoder, _ := zstd.NewReader(&blobReader{in: in}) // Only a bad option can fail.
		defer decoder.Close()
		list := bufio.NewReaderSize(decoder, 64<<10)
		var key []byte
		for {
			prefix, prefixErr := binary.ReadUvarint(list)
			if errors.Is(prefixErr, io.EOF) {
				return
			}
			rest, restErr := binary.ReadUvarint(list)
			key = slices.Grow(key[:prefix], int(rest))[:prefix+rest]
			_, readErr := io.ReadFull(list, key[prefix:])
			if !yield(key, cmp.Or(prefixErr, restErr, readErr)) {
				return
			}
		}
	}
}

// A blobWriter sends a stream as the rest of a message, with a blob for each write.
type blobWriter struct{ out *wire.Writer }

func (w blobWriter) Write(data []byte) (int, error) {
	w.out.Blob(data)
	return len(data), w.out.Err()
}

// A blobReader reads the stream that a blobWriter sent.
type blobReader struct {
	in     *wire.Reader
	unread []byte
}

func (r *blobReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if !r.in.More() {
			return 0, cmp.Or(r.in.Err(), io.EOF)
		}
		r.unread = r.in.Blob(nil, "a block's length", intersect.MaxElementSize)
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}
