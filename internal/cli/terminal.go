package cli

import (
	"fmt"
	"io"
	"os"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/transform"
)

// recordWriter returns standard output, for records and keys. On a terminal it escapes
// their control characters, with which a name or a peer could otherwise steer it.
// Closing it flushes the last bytes.
func recordWriter() io.WriteCloser {
	if term.IsTerminal(int(os.Stdout.Fd())) {
		return transform.NewWriter(stdout{}, escaper{})
	}
	return stdout{}
}

func escapeControls(text string) string {
	escaped, _, _ := transform.String(escaper{}, text) // It cannot fail.
	return escaped
}

// An escaper writes control characters, and bytes that are not UTF-8, as \x1b. It leaves
// tabs, and what ends a record.
type escaper struct{ transform.NopResetter }

func (escaper) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		rest := src[read:]
		if !atEOF && (!utf8.FullRune(rest) || string(rest) == "\r") {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(rest)
		shown := rest[:size]
		harmless := r == '\t' || r == '\n' || r == 0 || r == '\r' && len(rest) > 1 && rest[1] == '\n'
		if unicode.IsControl(r) && !harmless || r == utf8.RuneError && size == 1 {
			shown = nil
			for _, b := range rest[:size] {
				shown = fmt.Appendf(shown, `\x%02x`, b)
			}
		}
		if len(shown) > len(dst)-written {
			return written, read, transform.ErrShortDst
		}
		written += copy(dst[written:], shown)
		read += size
	}
	return written, read, nil
}
