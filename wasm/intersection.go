//go:build js && wasm

package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"syscall/js"
	"time"

	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/intersect"
)

func runIntersection(h *host) (err error) {
	job := h.Get("job")
	options := optionsOf(job)
	if err := options.Paper.Check(); err != nil {
		return badOption{err}
	}
	mine, err := newSide(h)
	if err != nil {
		return err
	}

	var builder intersect.Builder
	var count, keyBytes float64
	keyless := 0
	err = mine.scan("hashing", func(b *records.Batch) error {
		keyless += b.Keyless()
		first := count == 0
		for _, key := range b.Keys {
			count, keyBytes = count+1, keyBytes+float64(len(key)+1)
		}
		if first && count > 0 { // a module's memory never shrinks, so spare it the copies of growing
			builder.Grow(int(min(1.05*job.Get("size").Float()*count/keyBytes, 1e7)))
		}
		builder.Add(b.Keys...)
		return nil
	})
	if err != nil {
		return err
	}
	set, indexes, err := builder.SetInOrder()
	if err != nil {
		return err
	}

	options.KeyRules, options.Paper.Gamma = mine.format.Descriptor(), cmp.Or(options.Paper.Gamma, 8*keyBytes/max(count, 1))
	if options.SendsElements() {
		options.Elements = mine.keys
	}
	options.OnMessage = func(m intersect.Message) { h.Call("message", m.Sent, listOf(m.Steps), m.Bytes, m.Mine, m.Theirs) }
	options.RoundTrip = time.Duration(h.await("connect").Float() * float64(time.Millisecond))
	result, err := intersect.Intersect(&socket{source{host: h, method: "receive"}}, set, options)
	if err != nil {
		return err
	}
	h.Call("finish", map[string]any{
		"exact": result.Exact, "error_chance": result.Doubt, "mine": result.Mine, "theirs": result.Theirs, "common": result.Common,
		"bytes_sent": result.BytesSent, "bytes_received": result.BytesReceived, "messages": result.Messages,
		"key_bytes": int64(keyBytes * float64(set.Len()) / max(count, 1)), "keyless_rows": keyless,
	}, toJS(mine.header.Text))
	if err := selectRecords(mine, indexes, result); err != nil {
		return err
	}
	h.Call("end")
	return nil
}

func optionsOf(job js.Value) intersect.Options {
	number := func(name string) float64 { return job.Get("numbers").Get(name).Float() }
	return intersect.Options{
		Method: intersect.Method(number("method")), Seed: uint64(number("seed")), BitsPerSecond: int64(number("bandwidth")),
		Paper: intersect.PaperOptions{
			Stop: intersect.Stop(number("stop")), Alpha: number("alpha"), Beta: number("beta"), Gamma: number("gamma"),
			Q: int(number("q")), C: number("c"), TableSize: number("tableSize"), Shrink: number("shrink") != 0,
		},
	}
}

// selectRecords hands over the shared records and the others, a part at a time: as
// they were written, or each after its length, or as its place in a list. A Blob
// cannot change, so they come as they did before.
func selectRecords(mine *side, indexes []uint32, result *intersect.Result) error {
	var matches, rest []byte
	flush := func() {
		mine.host.Call("output", toJS(matches), toJS(rest))
		matches, rest = matches[:0], rest[:0]
	}
	asWritten := mine.host.Get("job").Get("blobs").Truthy()
	err := mine.scan("selecting", func(b *records.Batch) error {
		b.Each(indexes, func(record []byte, index int) {
			to := &rest
			if result.SharedAt(index) {
				to = &matches
			}
			if !mine.list && !asWritten {
				record = withoutEnd(record, mine.format)
				*to = binary.LittleEndian.AppendUint32(*to, uint32(len(record)))
			}
			*to = append(*to, record...)
		})
		indexes = indexes[len(b.Keys):]
		if len(matches)+len(rest) > 1<<20 {
			flush()
		}
		return nil
	})
	flush()
	return err
}

func withoutEnd(record []byte, format records.Format) []byte {
	record = record[:len(record)-1]
	if format.Raw || format.Options().Zero {
		return record
	}
	return bytes.TrimRight(record, "\r")
}
