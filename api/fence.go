package api

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockproto"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/server/store"
)

// fenceOf returns a write's lock and fence. Without the header there is no lock.
func fenceOf(c echo.Context) (lock string, fence uint64, err error) {
	values := c.Request().Header.Values(lockproto.FenceHeader)
	if values == nil {
		return "", 0, nil
	}
	lock, number, _ := strings.Cut(values[0], "=")
	fence, err = strconv.ParseUint(number, 10, 64)
	if err != nil || len(values) > 1 || store.CheckLockName(lock) != nil {
		return "", 0, problem(http.StatusBadRequest, "%s must be one lock's name and a fence, such as jobs=16777217", lockproto.FenceHeader)
	}
	return lock, fence, nil
}

// admitFence refuses a fence that is malformed, or that this server's lock never gave. A set
// keeps its highest fence for good, so one from elsewhere could shut out the lock's real holders.
func (s *Server) admitFence(c echo.Context) error {
	name, fence, err := fenceOf(c)
	if err != nil || name == "" {
		return err
	}
	given, err := s.locks.MayHaveGiven(c.Request().Context(), name, lock.Fence(fence))
	if err != nil || given {
		return explainLockFailure(name, err)
	}

	// A fence below the set's highest is stale, whoever gave it. Zero finds the highest, and raises nothing.
	err = s.catalog.store.Fence(c.Param("name"), name, 0)
	if stale, ok := errors.AsType[*store.StaleError](err); ok && fence < stale.Highest {
		return &store.StaleError{Lock: name, Fence: fence, Highest: stale.Highest}
	}
	return problem(http.StatusConflict, "the lock %q on this server never gave the fence %d; a fence counts only on the server or cluster that gave it",
		name, fence).withCode(rest.UnknownFence)
}
