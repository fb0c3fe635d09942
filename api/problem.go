package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"

	"github.com/danielgtaylor/huma/v2"
	"github.com/dustin/go-humanize"
	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/lock/lockserver"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/runqueue"
	"github.com/setmeet/setmeet/internal/server/store"
)

// causeKey holds a request's failure for its line in the log.
const causeKey = "cause"

// A problemDocument is an error as RFC 9457 describes it.
type problemDocument struct {
	huma.ErrorModel
	Code  failure.Code `json:"code,omitempty" doc:"The kind of failure, for programs"`
	Line  int64        `json:"line,omitempty" doc:"The line of the upload that is at fault"`
	Cause string       `json:"cause,omitempty" doc:"The detail without the line, and without advice that names flags"`
}

func problem(status int, format string, args ...any) *problemDocument {
	return &problemDocument{ErrorModel: huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)}}
}

// problemOf describes a failure that the client can put right.
func problemOf(refused *failure.Error) *problemDocument {
	status := http.StatusUnprocessableEntity
	switch refused.Code {
	case failure.LongRecord:
		status = http.StatusRequestEntityTooLarge
	case failure.KeyRules, failure.EmptyUpload:
		status = http.StatusConflict
	}
	document := problem(status, "%v", refused)
	document.Code = refused.Code
	document.Line = refused.Line
	document.Cause = refused.Cause
	return document
}

// explain says what a client may know of a failure, which is never a path on
// the server. The log gets the whole of it.
func (s *Server) explain(c echo.Context, err error) *problemDocument {
	c.Set(causeKey, err)
	var known *problemDocument
	var refused *failure.Error
	var unrouted *echo.HTTPError
	var unreadable *store.UnreadableError
	var refusal *lockserver.Refusal
	var system syscall.Errno
	name := c.Param("name")
	switch {
	case errors.As(err, &known):
		return known
	case errors.As(err, &unrouted):
		return problem(unrouted.Code, "there is no route %.20s %.200s; see /openapi.json", c.Request().Method, c.Request().URL.EscapedPath())
	case errors.Is(err, store.ErrNotFound):
		return problem(http.StatusNotFound, "there is no set named %q", name)
	case errors.Is(err, runqueue.ErrNotFound):
		return problem(http.StatusNotFound, "there is no such run")
	case errors.As(err, &unreadable) && name == "":
		return problem(http.StatusInternalServerError, "the run cannot be read: %v", unreadable)
	case errors.As(err, &unreadable):
		return problem(http.StatusInternalServerError, "%s", cannotRead(name, unreadable))
	case errors.As(err, new(*store.StaleError)):
		return problem(http.StatusConflict, "%v", err)
	case errors.Is(err, input.ErrChanged):
		return problem(http.StatusConflict, "the set %q has lost its keys: %v; restart the server", name, input.ErrChanged)
	case errors.As(err, &refused):
		return problemOf(refused)
	case errors.Is(err, store.ErrTooManyKeys):
		return problem(http.StatusRequestEntityTooLarge, "that is more than the limit of %s keys (--max-keys)", humanize.Comma(s.config.MaxKeys))
	case errors.Is(err, cluster.ErrUnavailable):
		c.Response().Header().Set("Retry-After", "1")
		return problem(http.StatusServiceUnavailable, "%v", err)
	case errors.Is(err, cluster.ErrFull):
		return problem(http.StatusInsufficientStorage, "%v", err)
	case errors.As(err, &refusal):
		return problem(refusal.Status, "%v", refusal)
	case errors.Is(err, errShutdown):
		return problem(http.StatusServiceUnavailable, "%v", errShutdown)
	case errors.Is(err, context.Canceled):
		return problem(http.StatusBadRequest, "the client has left")
	case errors.As(err, &system) && (system == syscall.ENOSPC || system == syscall.EDQUOT || system == syscall.EFBIG):
		return problem(http.StatusInsufficientStorage, "the server's disk has no room for this: %v", system)
	}
	return problem(http.StatusInternalServerError, "the server failed; its log says why")
}

func cannotRead(name string, why *store.UnreadableError) string {
	return fmt.Sprintf("the set %q cannot be read: %v", name, why)
}

func (s *Server) writeProblem(err error, c echo.Context) {
	document := s.explain(c, err)
	if !c.Response().Committed {
		c.Response().Header().Set("Content-Type", "application/problem+json")
		_ = c.JSON(document.Status, document) // The client may have left.
	}
}

// spellOut puts what huma found wrong with a request in the detail, where people look.
func spellOut(_ huma.Context, _ string, body any) (any, error) {
	if failure, ok := body.(*huma.ErrorModel); ok && len(failure.Errors) > 0 {
		var found []string
		for _, detail := range failure.Errors {
			found = append(found, detail.Location+": "+detail.Message)
		}
		failure.Detail = strings.Join(found, "; ")
	}
	return body, nil
}
