//go:build js && wasm

package main

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/setmeet/setmeet/internal/records"
)

// theirKeys hands over the keys that only the other side has, a part at a time: as lines, or
// each after its length. The host gives them to its caller only once the session has proven them.
type theirKeys struct {
	host    *host
	format  records.Format
	asLines bool
	part    []byte
}

func newTheirKeys(mine *side) *theirKeys {
	asLines := mine.host.Get("job").Get("blobs").Truthy() && !mine.list
	return &theirKeys{host: mine.host, format: mine.format, asLines: asLines}
}

// add is for intersect.Options.OnlyTheirs.
func (t *theirKeys) add(key []byte) error {
	switch {
	case t.format.ExcludesKey(key):
	case t.asLines && bytes.IndexByte(key, t.format.Options().End()) >= 0:
		return errors.New("one of the other side's keys holds a line end, so onlyTheirs cannot be a Blob of lines; leave out blobs")
	case t.asLines:
		t.part = append(t.part, key...)
		t.part = append(t.part, t.format.Options().End())
	default:
		t.part = binary.LittleEndian.AppendUint32(t.part, uint32(len(key)))
		t.part = append(t.part, key...)
	}
	if len(t.part) > partSize {
		t.flush()
	}
	return nil
}

func (t *theirKeys) flush() {
	if len(t.part) > 0 {
		t.host.Call("theirs", toJS(t.part))
		t.part = t.part[:0]
	}
}
