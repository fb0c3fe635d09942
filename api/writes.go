package api

import (
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/server/store"
)

func (r router) addWrites() {
	lines := &huma.RequestBody{
		Content: linesContent,
		Description: "Lines, or a table in CSV, JSON Lines, Parquet or .xlsx. One sent as text/csv or the like needs key or lines. " +
			"Content-Encoding may be zstd or gzip.",
	}
	failures := func(more ...int) []int {
		return append(more, http.StatusConflict, http.StatusPreconditionFailed, http.StatusRequestEntityTooLarge,
			http.StatusTooManyRequests, http.StatusInsufficientStorage)
	}
	route(r, owner, huma.Operation{
		OperationID: "put-set", Method: http.MethodPut, Path: "/v1/sets/{name}", Summary: "Create or replace a set",
		RequestBody: lines, Errors: failures(),
		Responses: map[string]*huma.Response{"201": {Description: "Created", Content: r.content("application/json", reflect.TypeFor[description]())}},
	}, admitWrite(r.Server, r.put))
	route(r, owner, huma.Operation{
		OperationID: "add-elements", Method: http.MethodPost, Path: "/v1/sets/{name}/elements", Summary: "Add lines to a set, under its key rules",
		RequestBody: lines, Errors: failures(http.StatusNotFound),
	}, admitWrite(r.Server, r.add))
	route(r, owner, huma.Operation{
		OperationID: "patch-set", Method: http.MethodPatch, Path: "/v1/sets/{name}", Summary: "Add and remove keys, under the set's key rules",
		RequestBody: &huma.RequestBody{Required: true, Content: r.content("application/json", reflect.TypeFor[change]())}, Errors: failures(http.StatusNotFound),
	}, admitWrite(r.Server, r.patch))
	route(r, owner, huma.Operation{
		OperationID: "apply-difference", Method: http.MethodPost, Path: "/v1/sets/{name}/difference", Summary: "Remove and add keys that are given exactly",
		RequestBody: &huma.RequestBody{
			Content:     map[string]*huma.MediaType{"application/octet-stream": linesContent["text/plain"]},
			Description: "The keys to remove and then those to add, each after its length as LEB128. Content-Encoding may be zstd or gzip.",
		},
		Errors: failures(http.StatusNotFound),
	}, admitWrite(r.Server, r.applyDifference))
	route(r, owner, huma.Operation{
		OperationID: "delete-set", Method: http.MethodDelete, Path: "/v1/sets/{name}", Summary: "Delete a set",
		Errors: []int{http.StatusNotFound, http.StatusConflict, http.StatusPreconditionFailed},
	}, admitWrite(r.Server, r.delete))
}

// admitWrite puts the checks that every write needs before a route's handler.
func admitWrite[I, O any](s *Server, write func(echo.Context, *I) (*O, error)) func(echo.Context, *I) (*O, error) {
	return func(c echo.Context, in *I) (*O, error) {
		if err := s.catalog.checkWritable(c.Param("name")); err != nil {
			return nil, err
		}
		if err := s.admitFence(c); err != nil {
			return nil, err
		}
		if !s.writes.take() {
			return nil, busy(c, http.StatusTooManyRequests, "%d writes are under way, which is the limit (%s)",
				cap(s.writes), spellFlags("{max-sessions}"))
		}
		defer s.writes.release()
		return write(c, in)
	}
}

// preconditions returns the condition that the request's fence, If-Match and If-None-Match set on a write.
func (s *Server) preconditions(c echo.Context) store.Condition {
	return func(current *store.Version) error {
		if lock, fence, _ := fenceOf(c); lock != "" { // admitWrite has checked the header.
			if err := s.catalog.store.Fence(c.Param("name"), lock, fence); err != nil {
				return err
			}
		}
		if current == nil {
			return checkPreconditions(c, false, "")
		}
		return checkPreconditions(c, true, current.Tag)
	}
}

func (s *Server) delete(c echo.Context, in *rest.WriteTarget) (*struct{}, error) {
	return nil, s.catalog.store.Delete(c.Request().Context(), in.Name, s.preconditions(c))
}
