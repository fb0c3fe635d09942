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

	"github.com/setmeet/setmeet/internal/cluster"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/relay"
	"github.com/setmeet/setmeet/internal/runs"
	"github.com/setmeet/setmeet/internal/store"
)

// causeKey holds a request's failure for its line in the log.
const causeKey = "cause"

// problem is an RFC 9457 problem document.
func problem(status int, format string, args ...any) *huma.ErrorModel {
	return &huma.ErrorModel{Status: status, Title: http.StatusText(status), Detail: fmt.Sprintf(format, args...)}
}

// explain says what a client may know of a failure, which is never a path on
// the server. The log gets the whole of it.
func (s *Server) explain(c echo.Context, err error) *huma.ErrorModel {
	c.Set(causeKey, err)
	var known *huma.ErrorModel
	var unrouted *echo.HTTPError
	var unreadable *store.UnreadableError
	var refusal *relay.Refusal
	var system syscall.Errno
	name := c.Param("name")
	switch {
	case errors.As(err, &known):
		return known
	case errors.As(err, &unrouted):
		return problem(unrouted.Code, "there is no route %.20s %.200s; see /openapi.json", c.Request().Method, c.Request().URL.EscapedPath())
	case errors.Is(err, store.ErrNotFound):
		return problem(http.StatusNotFound, "there is no set named %q", name)
	case errors.Is(err, runs.ErrNotFound):
		return problem(http.StatusNotFound, "there is no such run")
	case errors.As(err, &unreadable) && name == "":
		return problem(http.StatusInternalServerError, "the run cannot be read: %v", unreadable)
	case errors.As(err, &unreadable):
		return problem(http.StatusInternalServerError, "%s", cannotRead(name, unreadable))
	case errors.As(err, new(*store.StaleError)):
		return problem(http.StatusConflict, "%v", err)
	case errors.Is(err, input.ErrChanged):
		return problem(http.StatusConflict, "the set %q has lost its keys: %v; restart the server", name, input.ErrChanged)
	case errors.Is(err, keys.ErrLongLine):
		return problem(http.StatusRequestEntityTooLarge, "%v for a key", err)
	case errors.As(err, new(keys.BadInput)):
		return problem(http.StatusUnprocessableEntity, "%v", err)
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
	if failure := s.explain(c, err); !c.Response().Committed {
		c.Response().Header().Set("Content-Type", "application/problem+json")
		_ = c.JSON(failure.Status, failure) // the client may have left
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
