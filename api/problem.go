package api

import (
	"context"
	"encoding/json"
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
	"github.com/setmeet/setmeet/internal/oserror"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/server/runqueue"
	"github.com/setmeet/setmeet/internal/server/store"
)

const problemType = "application/problem+json"

// A problemDocument is an error as RFC 9457 describes it.
type problemDocument struct {
	huma.ErrorModel
	Code   failure.Code `json:"code" doc:"The kind of failure, for programs"`
	Line   int64        `json:"line,omitempty" doc:"The line of the upload that is at fault"`
	Cause  string       `json:"cause,omitempty" doc:"If an input is refused: the detail without the line, and without advice that names flags"`
	Advice string       `json:"advice,omitempty" doc:"If an input is refused: what settles it, with each option's name in braces"`
}

// problem returns a document whose code follows from its status.
func problem(status int, format string, args ...any) *problemDocument {
	return &problemDocument{
		ErrorModel: huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)},
		Code:       rest.CodeOf(status),
	}
}

// withCode sets a code that says more than the status does, and returns p.
func (p *problemDocument) withCode(code failure.Code) *problemDocument {
	p.Code = code
	return p
}

// advise adds advice to the detail, written as for a failure.Error, and returns p.
func (p *problemDocument) advise(advice string) *problemDocument {
	p.Detail += "; " + spellFlags(advice)
	return p
}

// spellFlags names the options in a text, such as {max-keys}, as problem documents do.
var spellFlags = strings.NewReplacer("{", "--", "}", "").Replace

func (p *problemDocument) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p) // The client may have left.
}

// problemOf describes an input that has been refused.
func problemOf(refused *failure.Error) *problemDocument {
	status := http.StatusUnprocessableEntity
	switch refused.Code {
	case failure.NotFound:
		return problem(http.StatusNotFound, "%v", refused)
	case failure.LongRecord, failure.Expands:
		status = http.StatusRequestEntityTooLarge
	case failure.KeyRules, failure.EmptyUpload:
		status = http.StatusConflict
	}
	document := problem(status, "%v", refused).withCode(refused.Code)
	document.Line = refused.Line
	document.Cause = refused.Cause
	document.Advice = refused.Advice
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
		r := c.Request()
		return problem(unrouted.Code, "there is no route %.20s %.200s; see %.200s/openapi.json",
			r.Method, prefixOf(c)+r.URL.EscapedPath(), prefixOf(c)).withCode(rest.NoRoute)
	case errors.Is(err, store.ErrNotFound):
		return problem(http.StatusNotFound, "there is no set named %q", name)
	case errors.Is(err, runqueue.ErrNotFound):
		return problem(http.StatusNotFound, "there is no such run")
	case errors.As(err, &unreadable) && name == "":
		return problem(http.StatusInternalServerError, "the run cannot be read: %v", unreadable).withCode(rest.Unreadable)
	case errors.As(err, &unreadable):
		return problem(http.StatusInternalServerError, "%s", cannotRead(name, unreadable)).withCode(rest.Unreadable)
	case errors.As(err, new(*store.StaleError)):
		return problem(http.StatusConflict, "%v", err).withCode(rest.StaleFence)
	case errors.Is(err, input.ErrChanged):
		return problem(http.StatusConflict, "the set %q has lost its keys: %v; restart the server", name, input.ErrChanged)
	case errors.As(err, &refused):
		return problemOf(refused)
	case errors.Is(err, store.ErrTooManyKeys):
		return problem(http.StatusRequestEntityTooLarge, "that is more than the limit of %s keys (%s)",
			humanize.Comma(s.config.MaxKeys), spellFlags("{max-keys}"))
	case errors.Is(err, cluster.ErrUnavailable):
		askToRetry(c)
		return problem(http.StatusServiceUnavailable, "%v", err)
	case errors.Is(err, cluster.ErrFull):
		return problem(http.StatusInsufficientStorage, "%v", err)
	case errors.As(err, &refusal):
		return problem(refusal.Status, "%v", refusal)
	case errors.Is(err, errShutdown):
		return problem(http.StatusServiceUnavailable, "%v", errShutdown)
	case errors.Is(err, context.Canceled):
		return problem(http.StatusBadRequest, "the client has left")
	case oserror.DiskFull(err) && errors.As(err, &system):
		return problem(http.StatusInsufficientStorage, "the server's disk has no room for this: %v", system)
	}
	return problem(http.StatusInternalServerError, "the server failed; its log says why")
}

func cannotRead(name string, why *store.UnreadableError) string {
	return fmt.Sprintf("the set %q cannot be read: %v", name, why)
}

// writeProblem answers for a route that has failed, unless its answer has begun.
func (s *Server) writeProblem(err error, c echo.Context) {
	document := s.explain(c, err)
	if !c.Response().Committed {
		document.write(c.Response())
	}
}

// completeHumaProblem gives an error that huma itself has made its code. It also puts what huma
// found wrong with the request in the detail, which is where people look.
func completeHumaProblem(_ huma.Context, _ string, body any) (any, error) {
	model, ok := body.(*huma.ErrorModel)
	if !ok {
		return body, nil
	}
	document := &problemDocument{ErrorModel: *model, Code: rest.CodeOf(model.Status)}
	var findings []string
	for _, detail := range model.Errors {
		findings = append(findings, detail.Location+": "+detail.Message)
	}
	if len(findings) > 0 {
		document.Detail = strings.Join(findings, "; ")
	}
	return document, nil
}
