package client

import (
	"errors"
	"slices"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// These are for errors.Is. A refusal matches them by its Code.
var (
	// ErrNotFound means that the server has no such set, lock or run.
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
	// It is empty if the server sends none.
	Code string
	// Cause is set if an upload's content was refused. It is Detail without the line and the advice.
	Cause string
	// Line is the upload's line at fault, from 1, or else 0.
	Line int64

	// known is the refusal as a value, with its advice in this package's names.
	known error
}

func (e *Error) Error() string {
	return (&transport.StatusError{Status: e.Status, Detail: e.Detail}).Error()
}

// Unwrap lets errors.Is match ErrNotFound and ErrKeyRules by the refusal's code.
func (e *Error) Unwrap() error { return e.known }

// exported returns an error as this package's callers should see it.
func exported(err error) error {
	refused, ok := errors.AsType[*transport.StatusError](err)
	if !ok {
		return failure.Respell(err, fieldName)
	}
	problem := &refused.Problem
	e := &Error{
		Status: refused.Status,
		Detail: refused.Detail,
		Code:   string(problem.Code),
		Cause:  problem.Cause,
		Line:   problem.Line,
		known:  failure.Respell(problem, fieldName),
	}
	if problem.Advice != "" {
		e.Detail = e.known.Error()
	}
	return e
}

// fieldName returns the field that stands for a flag in this package. A flag of the server has none.
func fieldName(flag string) string {
	isFormat := slices.ContainsFunc(records.AllOptions, func(option records.Option) bool { return option.Name == flag })
	switch {
	case isFormat:
		return "Format." + failure.CamelCase("-"+flag)
	case flag == "allow-empty":
		return "AllowEmpty"
	case flag == "share-keys":
		return "Upload.ShareKeys"
	case flag == "timeout":
		return "Options.Timeout"
	case flag == "ca-cert":
		return "Options.HTTPClient"
	}
	return failure.Flag(flag)
}
