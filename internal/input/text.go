package input

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/setmeet/setmeet/internal/keys"
)

// Scan is keys.Format.Scan for a file as it was saved: in its Encoding, unless it
// has a byte-order mark.
func Scan(r io.Reader, format keys.Format, work func(*keys.Batch), drain func(*keys.Batch) error) (keys.Summary, error) {
	decoder, err := Decoder(format.Encoding)
	if err != nil {
		return keys.Summary{}, err
	}
	if !format.Raw && format.Files == 0 {
		r = transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(decoder))
	}
	return format.Scan(r, work, drain)
}

// Decoder knows the names that browsers do, so that one works everywhere.
func Decoder(name string) (transform.Transformer, error) {
	if name == "" {
		return transform.Nop, nil
	}
	found, err := htmlindex.Get(strings.Replace(strings.ToLower(name), "latin-", "latin", 1))
	switch {
	case err != nil || found == encoding.Replacement:
		return nil, fmt.Errorf("the encoding %q is unknown; try windows-1252, utf-16le, shift_jis or macintosh", name)
	case found == unicode.UTF8: // whose decoder would make all broken bytes alike
		return transform.Nop, nil
	}
	return found.NewDecoder(), nil
}

// compression returns ".gz" or ".zst" if the name says so.
func compression(name string) string {
	if extension := strings.ToLower(filepath.Ext(name)); extension == ".gz" || extension == ".zst" {
		return extension
	}
	return ""
}

func decompress(r io.Reader, name string) (_ io.Reader, err error) {
	switch compression(name) {
	case ".gz":
		r, err = gzip.NewReader(bufio.NewReaderSize(r, 64<<10))
	case ".zst":
		// To the decoder no bytes are no data, but they are what a failed export leaves.
		packed := bufio.NewReader(r)
		if _, err = packed.Peek(1); err == nil {
			r, err = zstd.NewReader(packed, zstd.WithDecoderConcurrency(1)) // which then needs no Close
		}
	default:
		return r, nil
	}
	if err != nil {
		return nil, unpackError(err)
	}
	return unpacking{r}, nil
}

type unpacking struct{ io.Reader }

func (u unpacking) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a Reader's end is never wrapped
		err = unpackError(err)
	}
	return n, err
}

func unpackError(err error) error {
	return fmt.Errorf("it is cut short, or not compressed as its name says: %v", err) //nolint:errorlint // an EOF here is no end
}
