package records

import (
	"errors"
	"strings"

	"github.com/setmeet/setmeet/internal/failure"
)

// WithKeyOf returns the options for a guest in a room. If its input is named as a table and has
// no key, it takes the columns that have the names of the host's.
func (o Options) WithKeyOf(hostColumns []string, input Input) Options {
	_, err := o.Format(input)
	known, isKnown := errors.AsType[*failure.Error](err)
	lacksKey := isKnown && known.Code == failure.NeedsKey
	if o.Key != "" || !lacksKey && !o.hasTableOptions() {
		return o
	}
	// In quotes, a name that looks like a number is still a name.
	var cells []string
	for _, name := range hostColumns {
		cells = append(cells, `"`+strings.ReplaceAll(name, `"`, `""`)+`"`)
	}
	o.Key = strings.Join(cells, ",")
	return o
}

// ForGuest returns the format for a guest in a room, which then adopts the host's rules.
func (f Format) ForGuest() Format {
	f.request.Peer = "the host"
	return f
}

// ForChannel returns the format for a side that adopts the rules of whoever serves it directly.
func (f Format) ForChannel() Format {
	f.request.Peer = "the other side"
	return f
}
