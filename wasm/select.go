//go:build js && wasm

package main

import (
	"bytes"
	"encoding/binary"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/intersect"
)

// partSize is about how many bytes of records go to the host at a time.
const partSize = 1 << 20

// selectRecords hands over the shared records and the others, a part at a time: as
// they were written, or each after its length, or as its place in a list. A Blob
// cannot change, so they come as they did before.
func selectRecords(mine *side, keys *hashedKeys, result *intersect.Result) error {
	var parts [2][]byte // of the others, and of the shared
	flush := func() {
		mine.host.Call("output", toJS(parts[1]), toJS(parts[0]))
		parts[0] = parts[0][:0]
		parts[1] = parts[1][:0]
	}
	asWritten := mine.list || mine.host.Get("job").Get("blobs").Truthy()
	shared := ids.Bitmap(result.SharedBits())
	reader, err := mine.open("selecting")
	if err != nil {
		return err
	}
	indexes := keys.indexes
	err = records.Scan(keys.outline.Follow(reader), func(*records.Batch) {}, func(b *records.Batch) error {
		keyCount := len(b.Records) - b.Keyless()
		marks := marksOfRecords(b, indexes[:keyCount], shared)
		indexes = indexes[keyCount:]
		for i, record := range b.Records {
			// A branch here could not be predicted.
			to := &parts[marks[i>>6]>>(i&63)&1]
			if !asWritten {
				record = withoutEnd(record, &mine.format)
				*to = binary.LittleEndian.AppendUint32(*to, uint32(len(record)))
			}
			*to = append(*to, record...)
		}
		if len(parts[0])+len(parts[1]) > partSize {
			flush()
		}
		return nil
	})
	flush()
	return err
}

// marksOfRecords marks those of a batch's records that are shared, given the indexes of its keys.
func marksOfRecords(b *records.Batch, indexes []uint32, shared ids.Bitmap) ids.Bitmap {
	if b.Keyless() == 0 {
		return shared.Gather(indexes)
	}
	marks := ids.NewBitmap(len(b.Records))
	place := 0
	b.Each(indexes, func(_ []byte, index int) {
		if index >= 0 && shared.Has(index) {
			marks.Mark(place)
		}
		place++
	})
	return marks
}

func withoutEnd(record []byte, format *records.Format) []byte {
	end := record[len(record)-1]
	record = record[:len(record)-1]
	if format.Raw || end == 0 {
		return record
	}
	return bytes.TrimRight(record, "\r")
}
