package api

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/batch"
	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/rest"
	"github.com/setmeet/setmeet/internal/store"
	"github.com/setmeet/setmeet/intersect"
)

type description struct {
	Name     string    `json:"name"`
	Count    int       `json:"count" doc:"Distinct keys"`
	KeyRules string    `json:"key_rules" example:"text/1+fold" doc:"How the keys were made from the records"`
	Public   bool      `json:"public" doc:"Under --public, anyone may intersect with it"`
	ReadOnly bool      `json:"read_only"`
	ETag     string    `json:"etag"`
	Modified time.Time `json:"modified"`
	Error    string    `json:"error,omitempty" doc:"In a list: why the set cannot be read"`
	Warnings []string  `json:"warnings,omitempty" doc:"After an upload: signs that it was not the text it was read as"`
}

func describe(info store.Info, readOnly bool) description {
	return description{
		Name: info.Name, Count: info.Count, KeyRules: info.KeyRules, Public: info.Public,
		ReadOnly: readOnly, ETag: etag(info.Tag), Modified: info.Modified,
	}
}

type described struct {
	Status int
	ETag   string `header:"ETag"`
	Body   description
}

func answer(status int, d description) *described { return &described{status, d.ETag, d} }

type setList struct {
	Sets []description `json:"sets" nullable:"false"`
}

type download struct {
	rest.Target
	Zero bool `query:"zero" doc:"End each key with NUL, not a line feed"`
}

func (r router) addReads() {
	route(r, public, huma.Operation{
		OperationID: "list-sets", Method: http.MethodGet, Path: "/v1/sets", Summary: "List the sets that the caller may intersect with",
	}, r.list)
	route(r, public, huma.Operation{
		OperationID: "describe-set", Method: http.MethodGet, Path: "/v1/sets/{name}", Summary: "Describe a set",
		Errors: []int{http.StatusNotFound, http.StatusPreconditionFailed},
	}, r.describe)
	route(r, owner, huma.Operation{
		OperationID: "get-elements", Method: http.MethodGet, Path: "/v1/sets/{name}/elements", Summary: "Download a set's keys",
		Responses: map[string]*huma.Response{"200": {Description: "Each key once, in the order they were added", Content: linesContent}},
		Errors:    []int{http.StatusNotFound, http.StatusConflict, http.StatusPreconditionFailed},
	}, r.elements)
}

// open returns a set that the caller may use and that can be read. To the public,
// a private set and a missing one look the same.
func (s *Server) open(c echo.Context) (*set, error) {
	name := c.Param("name")
	found, err := s.catalog.get(name)
	if roleOf(c) == public && (errors.Is(err, store.ErrNotFound) || err == nil && !found.Public) {
		err = unauthorized(c, "there is no public set named %q; any other needs a token", name)
	}
	if err == nil {
		err = found.use(func(*intersect.Set, func() error) error { return nil })
	}
	if err == nil {
		err = checkPreconditions(c, true, found.Tag)
	}
	if err != nil && found != nil {
		found.release()
	}
	return found, err
}

func (s *Server) list(c echo.Context, _ *struct{}) (*struct{ Body setList }, error) {
	sets := []description{}
	for _, name := range s.catalog.names() {
		found, err := s.catalog.get(name)
		if err != nil {
			continue // deleted just now
		}
		found.release()
		d := describe(found.Info, found.readOnly)
		if unreadable := (&store.UnreadableError{File: "record", Reason: "cannot be opened"}); found.unreadable != nil {
			errors.As(found.unreadable, &unreadable)
			d.ETag, d.Error = "", cannotRead(name, unreadable)
		}
		if found.Public || roleOf(c) > public {
			sets = append(sets, d)
		}
	}
	return &struct{ Body setList }{setList{sets}}, nil
}

func (s *Server) describe(c echo.Context, _ *rest.Target) (*described, error) {
	found, err := s.open(c)
	if err != nil {
		return nil, err
	}
	found.release()
	return answer(http.StatusOK, describe(found.Info, found.readOnly)), nil
}

func (s *Server) elements(c echo.Context, in *download) (*huma.StreamResponse, error) {
	if err := s.takeSession(c); err != nil {
		return nil, err
	}
	defer s.sessions.release()
	found, err := s.open(c)
	if err != nil {
		return nil, err
	}
	defer found.release()
	end := keys.Lines{Zero: in.Zero}.End()
	// Once the answer has begun it can only be cut off, so look for trouble first.
	if err := checkPrintable(c.Request().Context(), found, end); err != nil {
		return nil, err
	}
	c.Response().Header().Set("Content-Type", "text/plain; charset=utf-8")
	c.Response().Header().Set("ETag", etag(found.Tag))
	c.Response().WriteHeader(http.StatusOK)
	err = found.use(func(prepared *intersect.Set, intact func() error) error {
		return errors.Join(writeKeys(bufio.NewWriterSize(c.Response(), 64<<10), found, prepared, end), intact())
	})
	if err != nil {
		c.Set(causeKey, err)
		panic(http.ErrAbortHandler) // a part must not pass for the whole
	}
	return &huma.StreamResponse{Body: func(huma.Context) {}}, nil
}

func checkPrintable(ctx context.Context, s *set, end byte) error {
	for key, err := range s.keys {
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case bytes.IndexByte(key, end) < 0:
		case end == 0:
			return problem(http.StatusConflict, "a key of %q holds a NUL, so it cannot be one NUL-ended record", s.Name)
		default:
			return problem(http.StatusConflict, "a key of %q holds a line feed; ask for NUL-ended keys with -z or ?zero=true", s.Name)
		}
	}
	return nil
}

func writeKeys(out *bufio.Writer, s *set, prepared *intersect.Set, end byte) error {
	written := ids.NewBitmap(prepared.Len())
	return batch.New(func(b *batch.Batch) {
		if s.repeats {
			b.Indexes = prepared.Indexes(b.Indexes[:0], b.Elements...)
		}
	}, func(b *batch.Batch) error {
		for i, key := range b.Elements {
			// A key with no index is from a file that has changed, which keys will report.
			if !s.repeats || b.Indexes[i] >= 0 && written.Mark(b.Indexes[i]) {
				_, _ = out.Write(key) // Flush repeats any error
				_ = out.WriteByte(end)
			}
		}
		return out.Flush()
	}).Feed(s.keys)
}
