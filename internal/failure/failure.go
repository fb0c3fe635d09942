// Package failure describes an error that the user can put right. It keeps the
// cause apart from the advice, so that the command, the server, the JavaScript
// module and the page can each name their own way to set an option.
package failure

import (
	"errors"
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
func (e *Error) Error() string { return e.Explain(Flag) }

// Is makes two errors of one code match, so that a package can export one for errors.Is.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

// Flag spells an option as the command does.
func Flag(option string) string { return "--" + option }

// CamelCase spells an option as JavaScript does: ignore-case is ignoreCase there.
func CamelCase(option string) string {
	words := strings.Split(option, "-")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}

// Respell returns an error whose advice, if it has any, names the options as a front does.
func Respell(err error, spell func(option string) string) error {
	known, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	current := known.Error()
	if earlier, ok := errors.AsType[*respelled](err); ok {
		current = earlier.explained
	}
	explained := known.Explain(spell)
	return &respelled{cause: err, explained: explained, message: strings.Replace(err.Error(), current, explained, 1)}
}

type respelled struct {
	cause     error
	explained string // the Error that it wraps, in its spelling
	message   string // that, with what the wrappers between them add
}

func (r *respelled) Error() string { return r.message }

func (r *respelled) Unwrap() error { return r.cause }
