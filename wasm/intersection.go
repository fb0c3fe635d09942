//go:build js && wasm

package main

import (
	"cmp"
	"errors"
	"syscall/js"
	"time"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/intersect"
)

// runIntersection hashes the caller's records, holds the session, and sorts the records out.
func runIntersection(h *host) error {
	options := sessionOptions(h.Get("job").Get("numbers"))
	if err := options.Paper.Check(); err != nil {
		return badOption{err}
	}
	// Over a channel the rules come only with the offer. This side hashes meanwhile, under
	// its own rules, and does so again if the offer has others.
	rules := h.Get("job").Get("setRules").String()
	mine, keys, err := hashSide(h, rules)
	if err != nil && rules != "" {
		return err
	}
	roundTripMs := h.await("connect").Float()
	offer, offerErr := intersect.ReadOffer(h.socket())
	if offerErr != nil {
		return cmp.Or(err, offerErr)
	}
	if rules == "" && (err != nil || keys.KeyRules != offer.KeyRules()) {
		mine, keys, err = hashSide(h, offer.KeyRules())
		if err != nil {
			return err
		}
	}

	options.OnMessage = h.reportMessage
	options.RoundTrip = time.Duration(roundTripMs * float64(time.Millisecond))
	theirs := newTheirKeys(mine)
	if h.Get("job").Get("onlyTheirs").Truthy() {
		options.OnlyTheirs = theirs.add
	}
	result, err := keys.Intersect(offer, options)
	known, isKnown := errors.AsType[*failure.Error](err)
	if isKnown && known.Code == failure.NoElements && rules == "" {
		return failure.New(failure.NoElements, "this needs the other side's keys, which it gives out only under shareKeys")
	}
	if err != nil {
		return err
	}
	theirs.flush()
	return finish(mine, keys, result)
}

// hashSide reads the caller's records under the other side's rules or, with none, under their own.
func hashSide(h *host, descriptor string) (*side, *hashedKeys, error) {
	mine, err := newSide(h, descriptor)
	if err != nil {
		return nil, nil, err
	}
	keys, err := hashKeys(mine)
	return mine, keys, err
}

func (h *host) reportMessage(m intersect.Message) {
	h.Call("message", m.Sent, listOf(m.Steps), m.Bytes, m.Mine, m.Theirs)
}

// finish hands over the result of a session, and ends the job.
func finish(mine *side, keys *hashedKeys, result *intersect.Result) error {
	mine.host.Call("finish", statsOf(result, keys), toJS(mine.header.Text))
	if err := selectRecords(mine, keys, result); err != nil {
		return err
	}
	mine.host.Call("end")
	return nil
}

// hashedKeys are a side's keys after the first read.
type hashedKeys struct {
	session.Side
	indexes []uint32 // of the keys in the Set, in the order of their records
	keyless int      // how many rows have no key
	outline records.Outline
}

func hashKeys(mine *side) (*hashedKeys, error) {
	const guessMax = 1e7
	keys := &hashedKeys{Side: session.Side{KeyRules: mine.format.Descriptor(), Keys: mine.keys}}
	var builder intersect.Builder
	err := mine.scan("hashing", func(b *records.Batch) error {
		first := keys.Tally.Count == 0
		keys.Tally.Add(b.Keys...)
		keys.keyless += b.Keyless()
		if !mine.list {
			keys.outline.Note(b)
		}
		// A module's memory never shrinks, so spare it the copies of growing.
		if first && len(b.Keys) > 0 {
			batches := mine.host.Get("job").Get("size").Float() / float64(keys.Tally.Bytes)
			builder.Grow(int(min(1.05*batches*float64(len(b.Keys)), guessMax)))
		}
		builder.Add(b.Keys...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	keys.Set, keys.indexes, err = builder.SetInOrder()
	return keys, err
}

func sessionOptions(numbers js.Value) intersect.Options {
	number := func(name string) float64 { return numbers.Get(name).Float() }
	return intersect.Options{
		Method:        intersect.Method(number("method")),
		Seed:          uint64(number("seed")),
		BitsPerSecond: int64(number("bandwidth")),
		Paper: intersect.PaperOptions{
			Stop:      intersect.Stop(number("stop")),
			Alpha:     number("alpha"),
			Beta:      number("beta"),
			Gamma:     number("gamma"),
			Q:         int(number("q")),
			C:         number("c"),
			TableSize: number("tableSize"),
			Shrink:    number("shrink") != 0,
		},
	}
}

func statsOf(result *intersect.Result, keys *hashedKeys) map[string]any {
	return map[string]any{
		"method":         [...]string{intersect.Auto: "auto", intersect.Naive: "naive", intersect.Paper: "paper"}[result.Method],
		"exact":          result.Exact,
		"error_chance":   result.Doubt,
		"mine":           result.Mine,
		"theirs":         result.Theirs,
		"common":         result.Common,
		"bytes_sent":     result.BytesSent,
		"bytes_received": result.BytesReceived,
		"messages":       result.Messages,
		"key_bytes":      keys.Tally.BytesOf(result.Mine),
		"keyless_rows":   keys.keyless,
	}
}
