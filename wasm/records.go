//go:build js && wasm

package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"syscall/js"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/records"
)

// A side is the caller's records: a file, a list of texts, or a list of files' paths.
type side struct {
	host   *host
	format records.Format
	list   bool
	header records.Header

	hasher   keys.FileHasher
	fileKeys [][]byte // once they have been hashed
}

// readingOptions returns the job's keyRules. A descriptor stands for the options that ask for it.
func readingOptions(job js.Value) (options records.Options, err error) {
	asked := job.Get("keyRules")
	if descriptor := asked.Get("descriptor"); descriptor.Truthy() {
		rules, err := keys.Parse(descriptor.String())
		if err != nil {
			return options, badOption{err}
		}
		return records.Options{Raw: rules.Raw, IgnoreCase: rules.Fold, Trim: rules.Trim, By: rules.Files.String()}, nil
	}
	for _, option := range records.AllOptions {
		name := failure.CamelCase(option.Name)
		if value := asked.Get(name); value.Truthy() {
			if err := option.Set(&options, js.Global().Call("String", value).String()); err != nil {
				return options, failure.New(failure.BadOption, "keyRules.%s: %v", name, err)
			}
		}
	}
	return options, nil
}

// newSide settles the format, under the other side's rules. With no descriptor, the job's own hold.
func newSide(h *host, descriptor string) (*side, error) {
	job := h.Get("job")
	options, err := readingOptions(job)
	if err != nil {
		return nil, err
	}
	err = records.CheckIsText(job.Get("name").String())
	if err != nil {
		return nil, err
	}
	s := &side{host: h, list: job.Get("list").Truthy()}
	input := records.Input{Name: job.Get("name").String(), Directory: job.Get("files").Truthy()}
	isGuest := job.Get("isGuest").Truthy()
	if isGuest && !s.list {
		options = options.WithKeyOf(stringsOf(job.Get("setColumns")), input)
	}
	s.format, err = options.Format(input)
	if err != nil {
		return nil, err
	}
	if isGuest {
		s.format = s.format.ForGuest()
	} else if job.Get("inbox").Truthy() {
		s.format = s.format.ForChannel()
	}
	asked := job.Get("keyRules").Get("descriptor")
	if descriptor == "" && asked.Truthy() {
		descriptor = asked.String()
	}
	if descriptor == "" {
		s.format, err = s.format.WithOwnRules()
		return s, err
	}
	if !s.list && !asked.Truthy() {
		s.format, err = s.format.WithRulesOf(descriptor, stringsOf(job.Get("setColumns")))
		return s, err
	}
	// The texts are then keys as the set prints them, which for a composite one is a row of CSV.
	stored, _ := keys.Parse(descriptor) // Adopt reports any error.
	request := s.format.Request()
	request.Columns = stored.Columns
	s.format.Rules, err = request.Adopt(descriptor)
	return s, err
}

// open returns a reader of the records from the start.
func (s *side) open(phase string) (records.Reader, error) {
	s.host.await("rewind", phase, s.format.Descriptor())
	data := &source{host: s.host, method: "read"}
	if s.list {
		return &listReader{side: s, packed: bufio.NewReaderSize(data, 64<<10)}, nil
	}
	return s.format.Open(data)
}

// scan reads the records and their keys from the start.
func (s *side) scan(phase string, use func(*records.Batch) error) error {
	reader, err := s.open(phase)
	if err != nil {
		return err
	}
	s.header = reader.Header()
	return records.Scan(reader, func(*records.Batch) {}, use)
}

// keyOf is for the text at a place in the list.
func (s *side) keyOf(place int, text []byte) (key []byte, ok bool, err error) {
	if s.format.Files == 0 || !s.host.Get("job").Get("files").Truthy() {
		key, ok, err = s.format.Key(text)
		return key, ok && !s.format.ExcludesKey(key), err
	}
	if s.format.Excludes(string(text)) {
		if place == len(s.fileKeys) {
			s.fileKeys = append(s.fileKeys, nil)
		}
		return nil, false, nil
	}
	if place == len(s.fileKeys) {
		s.host.await("openFile", place)
		key, err = s.hasher.Key(s.format.Rules, string(text), &source{host: s.host, method: "readFile"})
		s.fileKeys = append(s.fileKeys, key)
	}
	return s.fileKeys[place], true, err
}

// keys is for intersect.Options.Elements.
func (s *side) keys(yield func([]byte, error) bool) {
	stopped := errors.New("stopped")
	err := s.scan("sending", func(b *records.Batch) error {
		if slices.ContainsFunc(b.Keys, func(key []byte) bool { return !yield(key, nil) }) {
			return stopped
		}
		return nil
	})
	if err != nil && !errors.Is(err, stopped) {
		yield(nil, err)
	}
}

// A listReader is the records.Reader of texts that each follow their length in four
// bytes. A record is its text's place in the list, likewise in four bytes.
type listReader struct {
	side   *side
	packed io.Reader
	place  int
}

func (*listReader) Header() records.Header { return records.Header{} }

func (*listReader) Split(*records.Batch) error { return nil }

func (*listReader) Cells(_ *records.Batch, _ []byte, row []records.Cell) ([]records.Cell, error) {
	return row, nil
}

func (r *listReader) Fill(b *records.Batch) error {
	for len(b.Text) < 1<<17 {
		start := len(b.Text)
		b.Text = append(b.Text, 0, 0, 0, 0)
		record := b.Text[start:]
		_, err := io.ReadFull(r.packed, record)
		if errors.Is(err, io.EOF) && start > 0 {
			return nil
		} else if err != nil {
			return err
		}
		size := int(binary.LittleEndian.Uint32(record))
		binary.LittleEndian.PutUint32(record, uint32(r.place))
		b.Text = slices.Grow(b.Text, size)[:len(b.Text)+size]
		text := b.Text[len(b.Text)-size:]
		if _, err := io.ReadFull(r.packed, text); err != nil {
			return err
		}
		key, ok, err := r.side.keyOf(r.place, text)
		if err != nil {
			return err
		}
		if ok {
			b.Add(record, key)
		}
		r.place++
	}
	return nil
}
