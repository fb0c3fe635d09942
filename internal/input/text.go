package input

import (
	"bufio"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/setmeet/setmeet/internal/keys"
)

// Scan is keys.Lines.Scan for a file as it was saved: text with a UTF-16
// byte-order mark is read as the same text in UTF-8.
func Scan(r io.Reader, format keys.Lines, work func(*keys.Batch), drain func(*keys.Batch) error) (warnings []string, err error) {
	if !format.Raw {
		r = transform.NewReader(bufio.NewReaderSize(r, 64<<10), unicode.BOMOverride(transform.Nop))
	}
	return format.Scan(r, work, drain)
}
