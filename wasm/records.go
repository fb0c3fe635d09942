//go:build js && wasm

package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"syscall/js"

	"github.com/setmeet/setmeet/internal/keys"
)

// records are the caller's side: a file, a list of texts, or a list of files' paths.
type records struct {
	host   *host
	format keys.Format
	list   bool
	places []int // in the list, of the latest batch's texts

	hasher   keys.FileHasher
	fileKeys [][]byte // once they have been hashed
}

func formatOf(job js.Value) (format keys.Format, err error) {
	asked := job.Get("keyRules")
	is := func(name string) bool { return asked.Get(name).Truthy() }
	text := func(name string) string {
		if !is(name) {
			return ""
		}
		return asked.Get(name).String()
	}
	format, err = keys.Flags{
		Raw: is("raw"), Zero: is("zero"), IgnoreCase: is("ignoreCase"), Trim: is("trim"),
		Key: text("key"), Delimiter: text("delimiter"), NoHeader: is("noHeader"), Encoding: text("encoding"), By: text("by"),
	}.Format(job.Get("files").Truthy())
	if err == nil && is("descriptor") {
		format.Rules, err = keys.Parse(text("descriptor"))
	}
	return format, err
}

func (r *records) adopt(descriptor string) (err error) {
	if set, _ := keys.Parse(descriptor); r.list && r.format.Files == 0 {
		r.format.Columns = set.Columns // a list's texts are then rows of CSV
	}
	r.format.Rules, err = keys.Adopt(descriptor, r.format.Rules)
	return err
}

// keyOf is for the text at a place in the list.
func (r *records) keyOf(place int, text []byte) (key []byte, ok bool, err error) {
	if r.format.Files == 0 || !r.host.Get("job").Get("files").Truthy() {
		return r.format.Rules.Key(text)
	}
	if place == len(r.fileKeys) {
		r.host.await("openFile", place)
		key, err = r.hasher.Key(r.format.Rules, string(text), &source{host: r.host, method: "readFile"})
		r.fileKeys = append(r.fileKeys, key)
	}
	return r.fileKeys[place], true, err
}

// scan reads them from the start.
func (r *records) scan(phase string, use func(*keys.Batch) error) (keys.Summary, error) {
	r.host.await("rewind", phase)
	data := &source{host: r.host, method: "read"}
	if r.list {
		return keys.Summary{}, r.scanList(bufio.NewReaderSize(data, 64<<10), use)
	}
	return r.format.Scan(data, func(*keys.Batch) {}, use)
}

// scanList reads texts that each follow their length in four bytes.
func (r *records) scanList(data io.Reader, use func(*keys.Batch) error) error {
	var b keys.Batch
	r.places = nil
	var arena []byte
	var length [4]byte
	for place := 0; ; place++ {
		_, err := io.ReadFull(data, length[:])
		if err != nil || len(b.Keys) == 4096 || len(arena) > 1<<18 {
			if failure := use(&b); failure != nil || errors.Is(err, io.EOF) {
				return failure
			}
			b.Records, b.Keys, r.places, arena = b.Records[:0], b.Keys[:0], r.places[:0], arena[:0]
		}
		n := int(binary.LittleEndian.Uint32(length[:]))
		arena = slices.Grow(arena, n)[:len(arena)+n]
		if _, err := io.ReadFull(data, arena[len(arena)-n:]); err != nil {
			return err
		}
		key, ok, err := r.keyOf(place, arena[len(arena)-n:])
		if err != nil {
			return err
		}
		if ok {
			b.Records, b.Keys, r.places = append(b.Records, nil), append(b.Keys, key), append(r.places, place)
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
