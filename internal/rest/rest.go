// Package rest holds the parameters that the server's routes share. They are
// exported because huma reads nothing else, and here so that api need not be.
package rest

import (
	"net/url"

	"github.com/setmeet/setmeet/internal/keys"
)

// Target is the set that a request is for, and its preconditions.
type Target struct {
	Name        string `path:"name" example:"customers" doc:"Up to 100 letters, digits, '.', '_' and '-', starting with a letter or digit"`
	IfMatch     string `header:"If-Match" doc:"Go on only if the set has one of these ETags, or with * if it exists"`
	IfNoneMatch string `header:"If-None-Match" doc:"Go on only if the set has none of these ETags, or with * if it does not exist"`
}

// KeyFlags are the command's key flags as query parameters.
type KeyFlags struct {
	Raw  bool `query:"raw" doc:"A key is the exact bytes of a line"`
	Zero bool `query:"zero" doc:"Records end in NUL, not in a line feed"`
	Fold bool `query:"ignore-case" doc:"Fold case"`
	Trim bool `query:"trim" doc:"Ignore spaces around a key"`
}

// Lines returns the format that the flags select.
func (f KeyFlags) Lines() keys.Lines {
	return keys.Lines{Rules: keys.Rules{Raw: f.Raw, Fold: f.Fold, Trim: f.Trim}, Zero: f.Zero}
}

// Query returns the parameters that select a format.
func Query(format keys.Lines) url.Values {
	query := url.Values{}
	for _, flag := range format.Flags() {
		query.Set(flag[len("--"):], "true")
	}
	if format.Zero {
		query.Set("zero", "true")
	}
	return query
}
