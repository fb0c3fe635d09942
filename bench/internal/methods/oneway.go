package methods

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/wire"
)

// A Lister sends a set as a sorted list. It returns each key's rank in the list,
// and the list's length.
type Lister func(out *wire.Writer) (ranks []int32, length int)

// A Matcher reads such a list. It returns a bitmap of the entries that this side
// has, and which of this side's keys are in the list.
type Matcher func(in *wire.Reader) (bitmap []byte, shared []bool)

// oneWay returns a method in which the smaller side sends a list, and gets a bitmap
// back. The server does not know which side is smaller, so it prepares both parts.
func oneWay(info Info, newLister func([][]byte) Lister, newMatcher func([][]byte) Matcher) Method {
	prepare := func(theirs [][]byte) Server {
		list := newLister(theirs)
		match := newMatcher(theirs)
		return func(stream io.ReadWriter, _ uint64) error {
			in, out := SendHello(stream, len(theirs))
			clientLists := in.Bool("who is smaller")
			if clientLists {
				bitmap, _ := match(in)
				out.Bytes(bitmap)
				return errors.Join(in.Err(), out.End())
			}
			_, err := SendList(list, in, out)
			return err
		}
	}
	client := func(s *Session) error {
		in, out, theirs := s.ReadHello()
		clientLists := len(s.Mine) <= theirs
		out.Bool(clientLists)
		if clientLists {
			shared, err := SendList(newLister(s.Mine), in, out)
			s.Finish(shared)
			return err
		}
		_ = out.End() // The next End repeats any error.
		bitmap, shared := newMatcher(s.Mine)(in)
		s.Finish(shared)
		out.Bytes(bitmap)
		return errors.Join(in.Err(), out.End())
	}
	return Method{Info: info, Prepare: prepare, Client: client}
}

// SendList sends a list, reads the bitmap that answers it, and returns which of
// the listed keys the other side has.
func SendList(list Lister, in *wire.Reader, out *wire.Writer) ([]bool, error) {
	ranks, length := list(out)
	if err := out.End(); err != nil {
		return nil, err
	}
	in.Begin()
	bitmap := in.Append(nil, (length+7)/8)
	in.More() // This reads the end of the message.
	if in.Err() != nil {
		return nil, in.Err()
	}
	shared := make([]bool, len(ranks))
	for i, rank := range ranks {
		shared[i] = bitmap[rank/8]>>(rank%8)&1 != 0
	}
	return shared, nil
}

// appendBit adds the bit for an entry to a bitmap that has those of all lower ranks.
func appendBit(bitmap []byte, rank int, on bool) []byte {
	if rank%8 == 0 {
		bitmap = append(bitmap, 0)
	}
	if on {
		bitmap[rank/8] |= 1 << (rank % 8)
	}
	return bitmap
}

// sortBy orders the keys by a word of each, with the radix sort that setmeet's own
// ids get. An entry's Hi is the word, and its Lo is the key's place.
func sortBy(keys [][]byte, word func([]byte) uint64) []ids.ID {
	entries := make([]ids.ID, len(keys))
	parallel.Each((len(keys)+partSize-1)/partSize, func(_ *struct{}, p int) {
		for i := p * partSize; i < min((p+1)*partSize, len(keys)); i++ {
			binary.LittleEndian.PutUint64(entries[i][:], word(keys[i]))
			binary.LittleEndian.PutUint64(entries[i][8:], uint64(i))
		}
	})
	return ids.Sort(entries)
}
