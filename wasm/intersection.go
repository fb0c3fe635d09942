//go:build js && wasm

package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"syscall/js"
	"time"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/intersect"
)

func runIntersection(h *host) (err error) {
	job := h.Get("job")
	mine := &records{host: h, list: job.Get("list").Truthy()}
	options := optionsOf(job)
	if mine.format, err = formatOf(job); err != nil || options.Paper.Check() != nil {
		return badOption{cmp.Or(err, options.Paper.Check())}
	}
	if err := mine.adopt(job.Get("setRules").String()); err != nil {
		return err
	}

	var builder intersect.Builder
	var count, keyBytes float64
	summary, err := mine.scan("hashing", func(b *keys.Batch) error {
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
		"key_bytes": int64(keyBytes * float64(set.Len()) / max(count, 1)),
	}, listOf(summary.Warnings), toJS(summary.Header))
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
func selectRecords(mine *records, indexes []uint32, result *intersect.Result) error {
	var matches, rest []byte
	flush := func() {
		mine.host.Call("output", toJS(matches), toJS(rest))
		matches, rest = matches[:0], rest[:0]
	}
	asWritten := mine.host.Get("job").Get("blobs").Truthy()
	_, err := mine.scan("selecting", func(b *keys.Batch) error {
		places := mine.places
		_ = b.Each(indexes, func(record []byte, index int) error {
			to := &rest
			if result.SharedAt(index) {
				to = &matches
			}
			switch {
			case mine.list:
				*to, places = binary.LittleEndian.AppendUint32(*to, uint32(places[0])), places[1:]
			case asWritten:
				*to = append(*to, record...)
			default:
				if record = record[:len(record)-1]; !mine.format.Raw && !mine.format.Zero {
					record = bytes.TrimRight(record, "\r")
				}
				*to = append(binary.LittleEndian.AppendUint32(*to, uint32(len(record))), record...)
			}
			return nil
		})
		if indexes = indexes[len(b.Keys):]; len(matches)+len(rest) > 1<<20 {
			flush()
		}
		return nil
	})
	flush()
	return err
}
