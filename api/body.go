package api

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
)

// windowMax is what `zstd --long` uses, and the most that zstd reads unasked.
const windowMax = 128 << 20

var linesContent = map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: "string", Format: "binary"}}}

// A body is a request's decompressed content. Every error of its own is a problem
// for the client, which sets them apart from the disk's.
type body struct {
	io.ReadCloser
	server   *Server
	tooLarge error
}

// openBody limits the bytes both before and after decompression.
func (s *Server) openBody(r *http.Request, limit int64, limitName string) (*body, error) {
	b := &body{server: s, tooLarge: problem(http.StatusRequestEntityTooLarge,
		"the upload is larger than the limit of %s (%s)", humanize.IBytes(uint64(limit)), limitName)}
	encoding := strings.ToLower(strings.Join(r.Header.Values("Content-Encoding"), ", "))
	plain := encoding == "" || encoding == "identity"
	sent := limit
	if !plain {
		sent += min(limit, 1<<50)/64 + 1024 // what cannot be compressed grows a little
	}
	switch {
	case r.ContentLength > sent:
		return nil, b.tooLarge
	case r.Header.Get("Content-Range") != "":
		return nil, problem(http.StatusBadRequest, "an upload cannot be resumed; send all of it, without Content-Range")
	}
	received := bufio.NewReader(http.MaxBytesReader(nil, r.Body, sent))
	content := io.NopCloser(received)
	_, err := received.Peek(1)
	switch {
	case plain && errors.Is(err, io.EOF):
		err = nil
	case plain || err != nil: // no bytes at all are what a compressor leaves when it fails
	case encoding == "gzip" || encoding == "x-gzip":
		content, err = gzip.NewReader(content)
	case encoding == "zstd":
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(windowMax)); err == nil {
			content = decoder.IOReadCloser()
		}
	default:
		return nil, problem(http.StatusUnsupportedMediaType, "the Content-Encoding %.50q is unknown; use zstd or gzip", encoding)
	}
	if err != nil {
		return nil, b.blame(err)
	}
	b.ReadCloser = http.MaxBytesReader(nil, content, limit)
	return b, nil
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a Reader's end is never wrapped
		err = b.blame(err)
	}
	return n, err
}

func (b *body) blame(err error) error {
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return b.tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return problem(http.StatusRequestTimeout, "the upload stalled for %v (--timeout)", b.server.config.Timeout)
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return problem(http.StatusRequestEntityTooLarge, "the zstd window is larger than the limit of %d MiB", windowMax>>20)
	}
	return problem(http.StatusBadRequest, "the upload is cut off, or not in its Content-Encoding: %v", err)
}

// An upload is a body of lines, read as a store.Feed.
type upload struct {
	server   *Server
	c        echo.Context
	format   keys.Format
	warnings []string
}

func (u *upload) feed(add func(key []byte) error) error {
	content, err := u.server.openBody(u.c.Request(), u.server.config.MaxUpload, "--max-upload")
	if err != nil {
		return err
	}
	defer content.Close()
	lines := bufio.NewReader(content)
	start, err := lines.Peek(128)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := u.checkUnwrapped(start); err != nil {
		return err
	}
	first, tabular := true, false
	summary, err := input.Scan(lines, u.format, func(*keys.Batch) {}, func(b *keys.Batch) error {
		if first && len(b.Keys) > 0 {
			first, tabular = false, u.format.Key == nil && u.format.Files == 0 && !u.format.Raw && looksLikeRows(b.Keys)
		}
		for _, key := range b.Keys {
			if err := add(key); err != nil {
				return err
			}
		}
		return nil
	})
	if u.warnings = summary.Warnings; tabular {
		u.warnings = append(u.warnings, "it looks like a table, but its whole lines are the keys, any header too; to store columns, pass --key")
	}
	return err
}

// looksLikeRows reports whether the first few lines all have one of the usual separators.
func looksLikeRows(lines [][]byte) bool {
	return len(lines) > 1 && slices.ContainsFunc([]byte(",;\t"), func(separator byte) bool {
		return !slices.ContainsFunc(lines[:min(len(lines), 20)], func(line []byte) bool { return bytes.IndexByte(line, separator) < 0 })
	})
}

// checkUnwrapped refuses two slips that would replace a set with nonsense.
func (u *upload) checkUnwrapped(start []byte) error {
	_, parameters, _ := mime.ParseMediaType(u.c.Request().Header.Get("Content-Type"))
	if boundary := parameters["boundary"]; boundary != "" && bytes.HasPrefix(start, []byte("--"+boundary)) {
		return problem(http.StatusUnsupportedMediaType, "the upload is a form; send the file itself, as curl -T does")
	}
	for encoding, magic := range map[string]string{"gzip": "\x1f\x8b\x08", "zstd": "\x28\xb5\x2f\xfd"} {
		if !u.format.Raw && bytes.HasPrefix(start, []byte(magic)) {
			return problem(http.StatusUnsupportedMediaType, "the upload is compressed; unpack it, or send Content-Encoding: %s", encoding)
		}
	}
	return nil
}
