package api

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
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
