package api

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/intersect"
)

type downloadRequest struct {
	rest.Target
	Zero bool `query:"zero" doc:"End each key with NUL, not a line feed"`
}

// download sends a set's keys.
func (s *Server) download(c echo.Context, in *downloadRequest) (*huma.StreamResponse, error) {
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
	if !found.ShareKeys {
		if err := s.guard.require(c, owner); err != nil {
			return nil, err
		}
	}

	// Once the answer has begun it can only be cut off, so look for trouble first. The length
	// makes a cut visible even through a proxy that ends each answer by closing its connection.
	end := records.Options{Zero: in.Zero}.End()
	length, err := measureDownload(c.Request().Context(), found, end)
	if err != nil {
		return nil, err
	}
	c.Response().Header().Set("Content-Type", "text/plain; charset=utf-8")
	c.Response().Header().Set("Content-Length", strconv.FormatInt(length, 10))
	c.Response().Header().Set("ETag", etag(found.Tag))
	c.Response().WriteHeader(http.StatusOK)
	if err := writeKeys(c.Response(), found, end); err != nil {
		c.Set(causeKey, err)
		panic(http.ErrAbortHandler) // A part must not pass for the whole.
	}
	return &huma.StreamResponse{Body: func(huma.Context) {}}, nil // Huma has nothing left to send.
}

// measureDownload returns the bytes that writeKeys will write. It refuses a key that holds
// the byte which is to end each.
func measureDownload(ctx context.Context, s *set, end byte) (length int64, err error) {
	err = s.eachKeyOnce(func(key []byte) error {
		length += int64(len(key)) + 1
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case bytes.IndexByte(key, end) < 0:
			return nil
		case end == 0:
			return problem(http.StatusConflict, "a key of %q holds a NUL, so it cannot be one NUL-ended record", s.Name)
		}
		return problem(http.StatusConflict, "a key of %q holds a line feed", s.Name).
			advise("ask for NUL-ended keys with {zero} or ?zero=true")
	})
	return length, err
}

// writeKeys holds its last bytes back until the set's files are known to have stayed whole.
func writeKeys(w io.Writer, s *set, end byte) error {
	out := bufio.NewWriterSize(w, 64<<10)
	err := s.eachKeyOnce(func(key []byte) error {
		_, _ = out.Write(key) // The next call repeats any error.
		return out.WriteByte(end)
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// eachKeyOnce visits the keys in order. It tells a repeat by its place in the prepared set.
func (s *set) eachKeyOnce(visit func(key []byte) error) error {
	if !s.repeats {
		for key, err := range s.keys {
			if err == nil {
				err = visit(key)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return s.use(func(prepared *intersect.Set, intact func() error) error {
		locate := func(b *parallel.Batch) { b.Indexes = prepared.Indexes(b.Indexes[:0], b.Elements...) }
		visited := ids.NewBitmap(prepared.Len())
		visitFirsts := func(b *parallel.Batch) error {
			for i, key := range b.Elements {
				// A key with no index is from a file that has changed, which s.keys will report.
				if b.Indexes[i] < 0 || !visited.Mark(b.Indexes[i]) {
					continue
				}
				if err := visit(key); err != nil {
					return err
				}
			}
			return nil
		}
		err := parallel.NewBatcher(locate, visitFirsts).Feed(s.keys)
		return cmp.Or(err, intact())
	})
}
