package api

import (
	"context"
	"io"

	"golang.org/x/sync/semaphore"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/tocsv"
)

// conversionMemory is about the most that turning one upload into CSV may take.
const conversionMemory = 512 << 20

// conversions lets the process convert one upload at a time, so that many cost no more memory than one.
var conversions = semaphore.NewWeighted(1)

// openRecords returns the reader of an upload's content, and what must be closed in place of its body.
func (s *Server) openRecords(ctx context.Context, content io.Reader, body io.Closer, format records.Format) (records.Reader, io.Closer, error) {
	format.KeysOnly = true
	binary, content, err := input.Sniff(content, format)
	if err != nil {
		return nil, body, err
	}
	if binary == records.NotBinary {
		reader, err := input.Open(content, format)
		return reader, body, err
	}
	converted, err := s.convert(ctx, content, binary, format)
	if err != nil {
		return nil, body, err
	}
	_ = body.Close() // It has been read to its end.
	reader, err := converted.Open()
	return reader, converted, err
}

// convert takes its turn only once the whole body is here, so that a slow client holds up no other.
func (s *Server) convert(ctx context.Context, content io.Reader, binary records.Binary, format records.Format) (*input.Converted, error) {
	spool, file, err := input.SpoolOf(content)
	if err != nil {
		return nil, err
	}
	defer spool.Close()
	err = conversions.Acquire(ctx, 1)
	if err != nil {
		return nil, err
	}
	defer conversions.Release(1)
	limits := tocsv.Limits{Text: s.config.MaxUpload, Row: records.MaxSize, Memory: conversionMemory}
	return input.Convert(ctx, file, binary, format, limits)
}
