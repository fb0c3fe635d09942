// Package rest holds the parameters, defaults and error codes of the server's routes. The
// parameters must be exported for huma to read them, and here they stay out of package api's
// public names.
package rest

// Target is the set that a request is for, and its preconditions.
type Target struct {
	Name        string `path:"name" example:"customers" doc:"Up to 100 letters, digits, '.', '_' and '-', starting with a letter or digit"`
	IfMatch     string `header:"If-Match" doc:"Go on only if the set has one of these ETags, or with * if it exists"`
	IfNoneMatch string `header:"If-None-Match" doc:"Go on only if the set has none of these ETags, or with * if it does not exist"`
}

// WriteTarget is the Target of a write.
type WriteTarget struct {
	Target
	Fence string `header:"Setmeet-Fence" example:"jobs=16777217" doc:"LOCK=FENCE. Go on only if that lock on this server gave the fence, and the set has had no higher one from it"`
}
