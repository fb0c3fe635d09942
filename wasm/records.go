//go:build js && wasm

package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/setmeet/setmeet/internal/keys"
)

// records are the caller's side: a file, or a list of texts.
type records struct {
	host   *host
	format keys.Lines
	list   bool
}

// scan reads them from the start. In a list's batches, Indexes are the texts'
// places in it.
func (r *records) scan(phase string, use func(*keys.Batch) error) (warnings []string, err error) {
	r.host.await("rewind", phase)
	data := &source{host: r.host, method: "read"}
	if r.list {
		return nil, r.scanList(bufio.NewReaderSize(data, 64<<10), use)
	}
	return r.format.Scan(data, func(*keys.Batch) {}, use)
}

// scanList reads texts that each follow their length in four bytes.
func (r *records) scanList(data io.Reader, use func(*keys.Batch) error) error {
	var b keys.Batch
	var arena []byte
	var length [4]byte
	for place := 0; ; place++ {
		_, err := io.ReadFull(data, length[:])
		if err != nil || len(b.Keys) == 4096 || len(arena) > 1<<18 {
			if failure := use(&b); failure != nil || errors.Is(err, io.EOF) {
				return failure
			}
			b.Keys, b.Indexes, arena = b.Keys[:0], b.Indexes[:0], arena[:0]
		}
		n := int(binary.LittleEndian.Uint32(length[:]))
		arena = slices.Grow(arena, n)[:len(arena)+n]
		if _, err := io.ReadFull(data, arena[len(arena)-n:]); err != nil {
			return err
		}
		if key, ok := r.format.Key(arena[len(arena)-n:]); ok {
			b.Keys, b.Indexes = append(b.Keys, key), append(b.Indexes, place)
		}
	}
}

// keys is for intersect.Options.Elements.
func (r *records) keys(yield func([]byte, error) bool) {
	stopped := errors.New("stopped")
	_, err := r.scan("sending", func(b *keys.Batch) error {
		if slices.ContainsFunc(b.Keys, func(key []byte) bool { return !yield(key, nil) }) {
			return stopped
		}
		return nil
	})
	if err != nil && !errors.Is(err, stopped) {
		yield(nil, err)
	}
}
