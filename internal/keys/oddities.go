package keys

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A BadInput is a fault in the records or in the flags for them, and not in reading.
type BadInput struct{ error }

func (e BadInput) Unwrap() error { return e.error }

// binaries are the files that people most often take for text.
var binaries = [][2]string{
	{"PK\x03\x04", "a workbook or a zip archive; save the sheet as CSV, or unpack it"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
	{"\x1f\x8b\x08", "compressed; unpack it with gzip, or give it a name that ends in .gz"},
	{"\x28\xb5\x2f\xfd", "compressed; unpack it with zstd, or give it a name that ends in .zst"},
	{"\xfd7zXZ\x00", "compressed; unpack it with xz"},
	{"PAR1\x15", "a Parquet file; export it as CSV"},
	{"SQLite format 3\x00", "a SQLite database; export the table as CSV"},
	{"%PDF-1.", "a PDF document; export the data as CSV"},
}

// checkText refuses a file that is plainly not text, by its start.
func (f Format) checkText(start []byte) error {
	if f.Files != 0 || f.Raw && f.Key == nil {
		return nil
	}
	for _, binary := range binaries {
		if bytes.HasPrefix(start, []byte(binary[0])) {
			return BadInput{fmt.Errorf("this is not text, but %s", binary[1])}
		}
	}
	start = start[:min(len(start), 4096)]
	if !f.Zero && !f.Raw && bytes.Count(start, []byte{0}) > 1 && (f.Key != nil || !utf8.Valid(start[:max(0, len(start)-3)])) {
		return BadInput{fmt.Errorf("this is binary, not text. If it is UTF-16, pass %s utf-16le; if records end in NUL, -z; to compare its bytes, --raw", f.Flag("encoding"))}
	}
	return nil
}

// oddities are signs that a file is not the text that it is being read as.
var oddities = [...]struct {
	in     func(text []byte) bool
	advice string
}{
	{
		func(text []byte) bool { return !utf8.Valid(text) },
		"is not UTF-8, so it will not match the same text in UTF-8: pass --encoding, such as --encoding windows-1252",
	}, {
		func(text []byte) bool { return bytes.IndexByte(text, 0) >= 0 },
		"has a NUL byte: pass -z if records end in NUL, or --encoding utf-16le",
	}, {
		hasLoneCR,
		`has a carriage return inside it: if that ends lines, convert with tr '\r' '\n'`,
	},
}

func hasLoneCR(text []byte) bool {
	for {
		_, rest, found := bytes.Cut(text, []byte{'\r'})
		if text = bytes.TrimLeft(rest, "\r"); !found || len(text) == 0 || text[0] != '\n' {
			return len(text) > 0
		}
	}
}

// inspect notes the first line of a batch with each oddity.
func (s *scanner) inspect(b *Batch) {
	clear(b.odd[:])
	checked := oddities[:]
	switch {
	case s.Raw || s.Files != 0:
		return
	case s.Zero || s.Key != nil:
		checked = checked[:1]
	}
	for i, oddity := range checked {
		if (i > 0 || !b.ascii) && oddity.in(b.data) {
			b.odd[i] = 1 + slices.IndexFunc(bytes.SplitAfter(b.data, []byte{s.end}), oddity.in)
		}
	}
}

// A watch gathers warnings from the batches, in order.
type watch struct {
	warnings      []string
	warned        [len(oddities)]bool
	joined        bool // the first record has several lines
	padded, plain bool // whether a key of each kind has been seen
}

func (s *scanner) note(b *Batch) {
	for i, line := range b.odd {
		if line > 0 && !s.warned[i] {
			s.warned[i] = true
			advice := strings.ReplaceAll(oddities[i].advice, "--encoding", s.Flag("encoding"))
			s.warnings = append(s.warnings, fmt.Sprintf("line %d %s", s.lines+int64(line), advice))
		}
	}
	s.joined = s.joined || s.lines == 0 && s.Zero && s.Files == 0 && bytes.IndexByte(b.data, '\n') >= 0
	if !s.Raw && !s.plain {
		s.padded, s.plain = s.padded || len(b.Keys) > 0, slices.ContainsFunc(b.Keys, s.isTrimmed)
	}
}

func (s *scanner) isTrimmed(key []byte) bool {
	return len(bytes.TrimSpace(key)) == len(key) && (s.Columns == 0 || !bytes.Contains(key, []byte(", ")) || bytes.Contains(key, []byte(`"`)))
}

func (s *scanner) allWarnings() []string {
	switch {
	case s.joined && s.lines == 1:
		return append(s.warnings, "under -z all its lines are one record, since no NUL parts them")
	case s.padded && !s.plain:
		return append(s.warnings, "every key begins or ends with white space, which is part of it: pass --trim to ignore it")
	}
	return s.warnings
}
