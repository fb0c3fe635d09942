package input

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/records"
)

// Open is records.Format.Open for text as it was saved: in the encoding that its
// byte-order mark says, or else the options do, or else in UTF-8.
func Open(content io.Reader, format records.Format) (records.Reader, error) {
	if !format.IsText() {
		return format.Open(content)
	}
	text, err := decode(content, format.Options().Encoding)
	if err != nil {
		return nil, err
	}
	return format.Open(text)
}

// CheckEncoding refuses a name that no encoding has.
func CheckEncoding(name string) error {
	_, err := encodingNamed(name)
	return err
}

// encodingNamed knows the names that browsers do, so that one works everywhere.
func encodingNamed(name string) (encoding.Encoding, error) {
	if name == "" {
		return unicode.UTF8, nil
	}
	found, err := htmlindex.Get(strings.Replace(strings.ToLower(name), "latin-", "latin", 1))
	switch {
	case err != nil || found == encoding.Replacement:
		return nil, failure.New(failure.BadOption, "the encoding %.50q is unknown", name).
			Advise("try windows-1252, utf-16le, shift_jis or macintosh")
	case found == simplifiedchinese.GBK:
		return simplifiedchinese.GB18030, nil // It extends GBK, and browsers read both names as it.
	}
	return found, nil
}

func decode(content io.Reader, name string) (io.Reader, error) {
	saved, err := encodingNamed(name)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReaderSize(content, 64<<10)
	start, err := buffered.Peek(3)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch {
	case bytes.HasPrefix(start, []byte("\xff\xfe")):
		saved = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(start, []byte("\xfe\xff")):
		saved = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(start, []byte("\ufeff")) || saved == unicode.UTF8:
		return buffered, nil
	}
	// Most encodings have no U+FFFD, and then it stays empty.
	replacement, _ := saved.NewEncoder().Bytes([]byte(replacementCharacter))
	return transform.NewReader(buffered, strictDecoder{saved.NewDecoder(), replacement}), nil
}

const replacementCharacter = string(utf8.RuneError)

// A strictDecoder gives a byte that is not UTF-8 for what it cannot decode, so that the
// reader refuses it and names the line. U+FFFD would make all such bytes one key.
type strictDecoder struct {
	transform.Transformer
	// replacement is U+FFFD in the source's encoding. The source may hold it like any character.
	replacement []byte
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	decoded := dst[:written]
	first := bytes.Index(decoded, []byte(replacementCharacter))
	if first < 0 {
		return written, read, err
	}
	if len(d.replacement) == 0 || bytes.Count(decoded, []byte(replacementCharacter)) > bytes.Count(src[:read], d.replacement) {
		decoded[first] = 0xff
	}
	return written, read, err
}
