package client

import (
	"errors"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// These are for errors.Is.
var (
	// ErrNotFound means that the server has no such set or lock.
	ErrNotFound error = failure.New(failure.NotFound, "not found")
	// ErrKeyRules means that a Format contradicts the set's key rules, or that this version
	// does not know those rules.
	ErrKeyRules = intersect.ErrKeyRules
)

// An Error is a server's refusal.
type Error struct {
	// Status is that of HTTP.
	Status int
	// Detail says why, for people.
	Detail string
	// Code names the kind of failure, such as "wide-row". docs/server.md lists them.
	Code string
}

func (e *Error) Error() string { return (*transport.StatusError)(e).Error() }

// Is matches ErrNotFound and ErrKeyRules by the refusal's code.
func (e *Error) Is(target error) bool {
	return errors.Is(&failure.Error{Code: failure.Code(e.Code)}, target)
}

// exported returns an error as this package's callers should see it.
func exported(err error) error {
	if refused, ok := errors.AsType[*transport.StatusError](err); ok {
		return (*Error)(refused)
	}
	return failure.Respell(err, fieldName)
}

// fieldName returns the field that stands for a flag in this package.
func fieldName(flag string) string {
	if flag == "timeout" {
		return "Options.Timeout"
	}
	return "Format." + failure.CamelCase("-"+flag)
}
