package records

import (
	"bytes"
	"unicode/utf8"

	"github.com/setmeet/setmeet/internal/failure"
)

// binaries are the files that people most often take for text. Their first bytes
// choose the words of a refusal.
var binaries = []struct {
	offset              int
	magic, what, advice string
}{
	{0, zipMagic, "a workbook or a zip archive", "name a workbook .xlsx and give its {key}, or unpack an archive"},
	{0, "\xd0\xcf\x11\xe0", "an Excel workbook of the old kind, or with a password", "save it as .xlsx without a password, or as CSV"},
	{0, "\x1f\x8b\x08", "compressed with gzip", "unpack it first; only a file named .gz is unpacked as it is read"},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it first; only a file named .zst is unpacked as it is read"},
	{0, "\xfd7zXZ\x00", "compressed with xz", "unpack it first; only a file named .xz is unpacked as it is read"},
	{4, "1AY&SY", "compressed with bzip2", "unpack it first; only a file named .bz2 is unpacked as it is read"},
	{257, "ustar\x0000", "a tar archive", archiveAdvice},
	{257, "ustar  \x00", "a tar archive", archiveAdvice},
	{0, parquetMagic, "a Parquet file", "name it .parquet, and give its {key}"},
	{0, "SQLite format 3\x00", "a SQLite database", "export the table as CSV"},
	{0, "%PDF-1.", "a PDF document", "export the data as CSV"},
}

const archiveAdvice = "unpack it, and give the file or the directory inside"

func errArchive() error {
	return failure.New(failure.NotText, "it is named as a tar archive, which is not text").Advise(archiveAdvice)
}

// checkStart refuses an input that is plainly not text.
func (f Format) checkStart(input *stream) error {
	if f.Files != 0 || f.Raw && f.columns == nil {
		return nil
	}
	const startSize = 512
	err := input.read(startSize)
	start := input.unread
	table := f.Binary(start)
	if table != NotBinary {
		return errOnlyText(table)
	}
	for _, binary := range binaries {
		if len(start) > binary.offset && bytes.HasPrefix(start[binary.offset:], []byte(binary.magic)) {
			return failure.New(failure.NotText, "this is not text, but %s", binary.what).Advise(binary.advice)
		}
	}
	return err
}

// checkEncoding refuses text that is not UTF-8, since it would not match the same words that are.
func (f Format) checkEncoding(text []byte) error {
	if !f.IsText() || utf8.Valid(text) {
		return nil
	}
	valid := 0
	for {
		r, size := utf8.DecodeRune(text[valid:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		valid += size
	}
	line := f.lineAt(text, valid)
	if f.options.Encoding != "" {
		return failure.New(failure.Encoding, "it has bytes that cannot be decoded as %s", f.options.Encoding).
			Advise("check {encoding}, or save the file as UTF-8").AtLine(line)
	}
	return failure.New(failure.Encoding, "it is not UTF-8, or it is damaged").
		Advise("name the file's encoding, as in {encoding} windows-1252, or compare the bytes of both sides with {raw}").AtLine(line)
}

// checkNUL refuses a NUL in lines of text. It is the sign of UTF-16 without a byte-order
// mark, of a binary file, and of records that end in NUL.
func (f Format) checkNUL(text []byte) error {
	if !f.IsText() || f.options.Zero {
		return nil
	}
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return errNUL().AtLine(f.lineAt(text, at))
	}
	return nil
}

func errNUL() *failure.Error {
	return failure.New(failure.NotText, "it has a NUL byte, so it is binary, or not the text that it is read as").
		Advise("pass {encoding} utf-16le if it is UTF-16, {zero} if its records end in NUL, or {raw} to compare its bytes")
}

// lineAt returns the number of the line that holds a place in the text, from 1.
func (f Format) lineAt(text []byte, at int) int {
	return 1 + f.lineEnds().countLines(text[:at])
}
