package records

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/failure"
)

// noKey stands for the key of a row that has none.
const noKey = "NULL"

type reading struct {
	header        Header
	records, keys []string
}

func formatOf(o Options, name string) (Format, error) {
	format, err := o.Format(Input{Name: name})
	if err != nil {
		return format, err
	}
	return format.WithOwnRules()
}

func read(o Options, text string) (reading, error) {
	format, err := formatOf(o, "")
	if err != nil {
		return reading{}, err
	}
	return readAs(format, strings.NewReader(text))
}

func readAs(format Format, source io.Reader) (got reading, err error) {
	reader, err := format.Open(source)
	if err != nil {
		return got, err
	}
	got.header = reader.Header()
	err = Scan(reader, func(*Batch) {}, func(b *Batch) error {
		places := make([]uint32, len(b.Keys))
		for i := range places {
			places[i] = uint32(i)
		}
		b.Each(places, func(record []byte, i int) {
			key := noKey
			if i >= 0 {
				key = string(b.Keys[i])
			}
			got.records = append(got.records, string(record))
			got.keys = append(got.keys, key)
		})
		return nil
	})
	return got, err
}

// A refusal is an input with the failure that it must cause.
type refusal struct {
	options Options
	text    string
	code    failure.Code
	line    int64
	says    string
}

func (r refusal) check(t *testing.T) {
	t.Helper()
	_, err := read(r.options, r.text)
	if problem := r.mismatch(err); problem != "" {
		t.Errorf("%+v of %.60q: %s", r.options, r.text, problem)
	}
}

func (r refusal) mismatch(err error) string {
	known, ok := errors.AsType[*failure.Error](err)
	if ok && known.Code == r.code && known.Line == r.line && strings.Contains(err.Error(), r.says) {
		return ""
	}
	return fmt.Sprintf("got %#v, want %s at line %d with %q", err, r.code, r.line, r.says)
}

// endless yields one byte for ever.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}
