package api

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/demosets"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/intersect"
)

type downloadRequest struct {
	rest.Target
	Zero bool `query:"zero" doc:"End each key with NUL, not a line feed"`
}

// download sends a set's keys.
func (s *Server) download(c echo.Context, in *downloadRequest) (*huma.StreamResponse, error) {
	if _, isSample := demosets.Sizes[in.Name]; !isSample {
		if err := s.guard.require(c, owner); err != nil {
			return nil, err
		}
	}
	release, err := s.sessions.take(c)
	if err != nil {
		return nil, err
	}
	defer release()
	found, err := s.open(c)
	if err != nil {
		return nil, err
	}
	defer found.release()

	// Once the answer has begun it can only be cut off, so look for trouble first.
	end := records.Options{Zero: in.Zero}.End()
	if err := checkPrintable(c.Request().Context(), found, end); err != nil {
		return nil, err
	}
	c.Response().Header().Set("Content-Type", "text/plain; charset=utf-8")
	c.Response().Header().Set("ETag", etag(found.Tag))
	c.Response().WriteHeader(http.StatusOK)
	out := bufio.NewWriterSize(c.Response(), 64<<10)
	err = found.use(func(prepared *intersect.Set, intact func() error) error {
		err := writeKeys(out, found, prepared, end)
		return errors.Join(err, intact())
	})
	if err != nil {
		c.Set(causeKey, err)
		panic(http.ErrAbortHandler) // A part must not pass for the whole.
	}
	return &huma.StreamResponse{Body: func(huma.Context) {}}, nil // Huma has nothing left to send.
}

// checkPrintable reads every key, and refuses one that holds the byte which is to end each.
func checkPrintable(ctx context.Context, s *set, end byte) error {
	for key, err := range s.keys {
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if bytes.IndexByte(key, end) < 0 {
			continue
		}
		if end == 0 {
			return problem(http.StatusConflict, "a key of %q holds a NUL, so it cannot be one NUL-ended record", s.Name)
		}
		return problem(http.StatusConflict, "a key of %q holds a line feed", s.Name).
			advise("ask for NUL-ended keys with {zero} or ?zero=true")
	}
	return nil
}

// writeKeys writes each key once. It tells a repeat by its place in the prepared set.
func writeKeys(out *bufio.Writer, s *set, prepared *intersect.Set, end byte) error {
	locate := func(b *parallel.Batch) {
		if s.repeats {
			b.Indexes = prepared.Indexes(b.Indexes[:0], b.Elements...)
		}
	}
	written := ids.NewBitmap(prepared.Len())
	write := func(b *parallel.Batch) error {
		for i, key := range b.Elements {
			// A key with no index is from a file that has changed, which s.keys will report.
			if s.repeats && (b.Indexes[i] < 0 || !written.Mark(b.Indexes[i])) {
				continue
			}
			_, _ = out.Write(key) // Flush repeats any error.
			_ = out.WriteByte(end)
		}
		return out.Flush()
	}
	return parallel.NewBatcher(locate, write).Feed(s.keys)
}
