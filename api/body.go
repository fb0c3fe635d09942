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

// linesContent describes a body of lines for OpenAPI.
var linesContent = map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: "string", Format: "binary"}}}

// A body is a request's decompressed content. Every error of its own is a problem
// for the client, which sets them apart from the disk's.
type body struct {
	io.ReadCloser
	server   *Server
	tooLarge error
}

// openBody limits the bytes both before and after decompression. The limit's name is for the
// client, and may stand for an option, as {max-upload} does.
func (s *Server) openBody(r *http.Request, limit int64, limitName string) (*body, error) {
	b := &body{server: s}
	b.tooLarge = problem(http.StatusRequestEntityTooLarge, "the upload is larger than the limit of %s (%s)",
		humanize.IBytes(uint64(limit)), spellFlags(limitName))
	encoding := strings.ToLower(strings.Join(r.Header.Values("Content-Encoding"), ", "))
	compressed := encoding != "" && encoding != "identity"
	sentMax := limit
	if compressed {
		sentMax += min(limit, 1<<50)/64 + 1024 // What cannot be compressed grows a little.
	}
	if r.ContentLength > sentMax {
		return nil, b.tooLarge
	}
	if r.Header.Get("Content-Range") != "" {
		return nil, problem(http.StatusBadRequest, "an upload cannot be resumed; send all of it, without Content-Range")
	}

	// A plain body may be empty. A compressed one may not, because that is what a compressor
	// leaves when it fails.
	received := bufio.NewReader(http.MaxBytesReader(nil, r.Body, sentMax))
	_, err := received.Peek(1)
	if err != nil && (compressed || !errors.Is(err, io.EOF)) {
		return nil, b.problemOf(err)
	}
	content := io.NopCloser(received)
	if compressed {
		if content, err = b.decompress(received, encoding); err != nil {
			return nil, err
		}
	}
	b.ReadCloser = http.MaxBytesReader(nil, content, limit)
	return b, nil
}

func (b *body) decompress(received io.Reader, encoding string) (io.ReadCloser, error) {
	switch encoding {
	case "gzip", "x-gzip":
		content, err := gzip.NewReader(received)
		if err != nil {
			return nil, b.problemOf(err)
		}
		return content, nil
	case "zstd":
		decoder, err := zstd.NewReader(received, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(windowMax))
		if err != nil {
			return nil, b.problemOf(err)
		}
		return decoder.IOReadCloser(), nil
	}
	return nil, problem(http.StatusUnsupportedMediaType, "the Content-Encoding %.50q is unknown; use zstd or gzip", encoding)
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // A Reader's end is never wrapped.
		err = b.problemOf(err)
	}
	return n, err
}

// problemOf tells the client why its body could not be read.
func (b *body) problemOf(err error) error {
	switch {
	case b.server.working.Err() != nil:
		return errShutdown
	case errors.As(err, new(*http.MaxBytesError)):
		return b.tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return problem(http.StatusRequestTimeout, "the upload stalled for %v (%s)", b.server.config.Timeout, spellFlags("{timeout}"))
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return problem(http.StatusRequestEntityTooLarge, "the zstd window is larger than the limit of %d MiB", windowMax>>20)
	}
	return problem(http.StatusBadRequest, "the upload is cut off, or not in its Content-Encoding: %v", err)
}
