// Package records turns the bytes of an input into records and their keys.
//
// It gives the right reading or an error, never a guess: an input that can be read
// in two ways fails with a [failure.Error] that names the line and the option that
// settles it. The input's name and the [Options] decide its [Format], and each format
// has a [Reader]. Time follows the input's size, and memory that of its longest record.
package records

import (
	"errors"
	"io"
	"iter"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/parallel"
)

// A Reader reads the records of one input, a batch at a time. The line of a
// failure.Error from either step counts from the start of that batch.
type Reader interface {
	// Header describes what comes before the records.
	Header() Header
	// Fill puts the next part of the input in an empty batch, or returns io.EOF.
	// The same input must always give the same parts.
	Fill(b *Batch) error
	// Split finds the records and keys of a batch that was filled. It runs on
	// several batches at once.
	Split(b *Batch) error
	// Cells appends to row all the cells of one of the records of a batch that was split.
	// Like Split, it runs on several batches at once. Lines and files have no cells.
	Cells(b *Batch, record []byte, row []Cell) ([]Cell, error)
}

// A Header is what an input has before its records. A list of lines has none.
type Header struct {
	// Text is a table's header row, as it was written.
	Text []byte
	// KeyColumns are the names that it gives to the key's columns, in the key's order.
	KeyColumns []string
	// Columns are the names of all of a table's columns. A name is empty where the header gives
	// none, or there is no header. KeyPlaces are the places of the key's columns there, from 0.
	// Both are nil where each row names its own cells.
	Columns   []string
	KeyPlaces []int
	// Lines is how many lines come before the first record.
	Lines int
	// Layout stands for all that the reader took from there. Two reads with the same
	// Format and Layout make the same keys of the same text.
	Layout string
}

// A Batch is consecutive records. Its memory is reused once it has been drained.
type Batch struct {
	Text    []byte   // Text is the part of the input that the records come from.
	Lines   int      // Lines is how many lines that has.
	Records [][]byte // Records are as they were written, with their line ends.
	Keys    [][]byte // Keys are those of the records that have one.
	Number  int      // Number is how many batches came before this one.

	// The caller of Scan may leave the results of its work in these.
	First   int
	Sum     uint64
	Indexes []int
	Kept    any

	keyless []int    // places in Records
	marks   []uint64 // a bit for each line end
	maker   keys.Maker
	values  []byte // of quoted cells that differ from their text
	parser  jsonParser
	err     error

	// repeatedHeaders are the rows that equal the header, and so were left out.
	repeatedHeaders [][]byte
}

// Add appends a record that has a key.
func (b *Batch) Add(record, key []byte) {
	b.Records = append(b.Records, record)
	b.Keys = append(b.Keys, key)
}

// addKeyless appends a row whose key is empty. Like NULL in SQL, it matches nothing.
func (b *Batch) addKeyless(record []byte) {
	b.keyless = append(b.keyless, len(b.Records))
	b.Records = append(b.Records, record)
}

// AddRepeatedHeaders makes records, with no keys, of the rows that were left out because they
// equal the header. They come last.
func (b *Batch) AddRepeatedHeaders() {
	for _, record := range b.repeatedHeaders {
		b.addKeyless(record)
	}
}

// Keyless returns how many of the records have no key.
func (b *Batch) Keyless() int { return len(b.keyless) }

// Each visits the records in order. It is given an index for each of the Keys, and
// passes on the record's, or -1 for a record that has no key.
func (b *Batch) Each(indexes []uint32, visit func(record []byte, index int)) {
	keyless := b.keyless
	for i, record := range b.Records {
		if len(keyless) > 0 && keyless[0] == i {
			keyless = keyless[1:]
			visit(record, -1)
			continue
		}
		visit(record, int(indexes[0]))
		indexes = indexes[1:]
	}
}

// KeysOfRecords yields each record's place with its key, which is nil only if it has none.
func (b *Batch) KeysOfRecords() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		keyless := b.keyless
		for place := range b.Records {
			key := []byte{}
			if len(keyless) > 0 && keyless[0] == place {
				keyless = keyless[1:]
				key = nil
			} else if own := b.Keys[place-len(b.keyless)+len(keyless)]; own != nil {
				key = own
			}
			if !yield(place, key) {
				return
			}
		}
	}
}

// Fail lets the work of a Scan end it with an error, as if the batch could not be split.
func (b *Batch) Fail(err error) { b.err = err }

func (b *Batch) reset(number int) {
	b.Text = b.Text[:0]
	b.Lines = 0
	b.Records = b.Records[:0]
	b.Keys = b.Keys[:0]
	b.Number = number
	b.keyless = b.keyless[:0]
	b.repeatedHeaders = b.repeatedHeaders[:0]
	b.values = b.values[:0]
}

// isLarge reports whether the batch holds a record that is too long to copy or to keep.
func (b *Batch) isLarge() bool { return len(b.Text) > largeSize }

// Scan reads all the records. It has work run on the batches on every core, and then
// drains them in order. It stops at the first error, of the input or of drain.
func Scan(r Reader, work func(*Batch), drain func(*Batch) error) error {
	lines := r.Header().Lines
	split := func(b *Batch) {
		b.err = r.Split(b)
		if b.err == nil {
			work(b)
		}
	}
	pipeline := parallel.NewPipeline(split, func(b *Batch) error {
		if b.err != nil {
			return after(lines, b.err)
		}
		lines += b.Lines
		return drain(b)
	})
	for number := 0; ; number++ {
		b := pipeline.Batch()
		b.reset(number)
		if err := r.Fill(b); err != nil {
			// A fault in an earlier batch comes first.
			if earlier := pipeline.Wait(); earlier != nil || err == io.EOF { //nolint:errorlint // A reader's end is never wrapped.
				return earlier
			}
			return after(lines, err)
		}
		large := b.isLarge()
		if pipeline.Submit() != nil {
			return pipeline.Wait()
		}
		// Only one long record is in memory at a time, however many cores there are.
		if large {
			if err := pipeline.Wait(); err != nil {
				return err
			}
			*b = Batch{}
		}
	}
}

// after makes the line of a batch's error count from the start of the input.
func after(lines int, err error) error {
	if known, ok := errors.AsType[*failure.Error](err); ok && known.Line > 0 {
		known.Line += int64(lines)
	}
	return err
}
