// Package failure describes an error that the user can put right. It keeps the
// cause apart from the advice, so that the command, the server, the JavaScript
// module and the page can each name their own way to set an option.
package failure

import (
	"fmt"
	"strings"
)

// An Error is a failure of a known kind.
type Error struct {
	Code Code
	// Line is where in the input the cause lies, from 1. It is 0 if the cause has no line.
	Line int64
	// Cause says what is wrong. It names no option.
	Cause string
	// Advice says what settles it, and may be empty. An option stands in it as its
	// flag's name in braces, such as {ignore-case}. It never holds the user's text.
	Advice string
}

// New returns an Error whose cause is formatted as by fmt.Sprintf.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Cause: fmt.Sprintf(format, args...)}
}

// Advise sets the advice, and returns e.
func (e *Error) Advise(advice string) *Error {
	e.Advice = advice
	return e
}

// AtLine sets the line, and returns e.
func (e *Error) AtLine(line int) *Error {
	e.Line = int64(line)
	return e
}

// Summary returns the line and the cause, without advice.
func (e *Error) Summary() string {
	if e.Line == 0 {
		return e.Cause
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
}

// Explain returns the whole message, with each option named as spell names it.
func (e *Error) Explain(spell func(option string) string) string {
	if e.Advice == "" {
		return e.Summary()
	}
	message := e.Summary() + "; "
	advice := e.Advice
	for {
		before, after, found := strings.Cut(advice, "{")
		message += before
		if !found {
			return message
		}
		option, rest, _ := strings.Cut(after, "}")
		message += spell(option)
		advice = rest
	}
}

// Error names the options as flags, which is also how the manual names them.
func (e *Error) Error() string {
	return e.Explain(func(option string) string { return "--" + option })
}
