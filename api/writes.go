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
	lines := func() *huma.RequestBody {
		return &huma.RequestBody{Content: linesContent, Description: "Lines or a table. One sent as text/csv or the like needs key or lines. Content-Encoding may be zstd or gzip."}
	}
	failures := func(more ...int) []int {
		return append(more, http.StatusConflict, http.StatusPreconditionFailed, http.StatusRequestEntityTooLarge,
			http.StatusTooManyRequests, http.StatusInsufficientStorage)
	}
	asJSON := func(t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{"application/json": {Schema: r.api.OpenAPI().Components.Schemas.Schema(t, true, "")}}
	}
	route(r, owner, huma.Operation{
		OperationID: "put-set", Method: http.MethodPut, Path: "/v1/sets/{name}", Summary: "Create or replace a set",
		RequestBody: lines(), Errors: failures(),
		Responses: map[string]*huma.Response{"201": {Description: "Created", Content: asJSON(reflect.TypeFor[description]())}},
	}, writing(r.Server, r.put))
	route(r, owner, huma.Operation{
		OperationID: "add-elements", Method: http.MethodPost, Path: "/v1/sets/{name}/elements", Summary: "Add lines to a set, under its key rules",
		RequestBody: lines(), Errors: failures(http.StatusNotFound),
	}, writing(r.Server, r.add))
	route(r, owner, huma.Operation{
		OperationID: "patch-set", Method: http.MethodPatch, Path: "/v1/sets/{name}", Summary: "Add and remove keys, under the set's key rules",
		RequestBody: &huma.RequestBody{Required: true, Content: asJSON(reflect.TypeFor[change]())}, Errors: failures(http.StatusNotFound),
	}, writing(r.Server, r.patch))
	route(r, owner, huma.Operation{
		OperationID: "delete-set", Method: http.MethodDelete, Path: "/v1/sets/{name}", Summary: "Delete a set",
		Errors: []int{http.StatusNotFound, http.StatusConflict, http.StatusPreconditionFailed},
	}, writing(r.Server, r.delete))
}

// writing admits a write.
func writing[I, O any](s *Server, write func(echo.Context, *I) (*O, error)) func(echo.Context, *I) (*O, error) {
	return func(c echo.Context, in *I) (*O, error) {
		if err := s.catalog.checkWritable(c.Param("name")); err != nil {
			return nil, err
		}
		if _, _, err := fenceOf(c); err != nil {
			return nil, err
		}
		if !s.writes.take() {
			return nil, busy(c, http.StatusTooManyRequests, "%d writes are under way, which is the limit (--max-sessions)", cap(s.writes))
		}
		defer s.writes.release()
		return write(c, in)
	}
}

func busy(c echo.Context, status int, format string, args ...any) error {
	c.Response().Header().Set("Retry-After", "1")
	return problem(status, format, args...)
}

func (s *Server) preconditions(c echo.Context) store.Condition {
	return func(current *store.Version) error {
		if lock, fence, _ := fenceOf(c); lock != "" { // writing has checked it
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

func (s *Server) patch(c echo.Context, in *rest.WriteTarget) (*described, error) {
	found, err := s.open(c)
	if err != nil {
		return nil, err
	}
	defer found.release()
	charge := changeCharge(c.Request())
	if err := s.changes.Acquire(c.Request().Context(), charge); err != nil {
		return nil, err
	}
	defer s.changes.Release(charge)
	add, remove, err := s.readChange(c.Request(), found)
	if err != nil {
		return nil, err
	}
	info, err := s.catalog.store.Patch(c.Request().Context(), in.Name, store.FeedOf(add), remove, s.whileKeyedAs(c, found.Info))
	return answer(http.StatusOK, describe(&set{Info: info})), err
}

func (s *Server) delete(c echo.Context, in *rest.WriteTarget) (*struct{}, error) {
	return nil, s.catalog.store.Delete(c.Request().Context(), in.Name, s.preconditions(c))
}
