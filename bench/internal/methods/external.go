package methods

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// externalName keeps a name usable as it is in flags, tables, benchfmt and addresses.
var externalName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,39}$`)

// CheckExternal refuses a name or a command that an external method cannot have.
func CheckExternal(name, command string) error {
	switch {
	case !externalName.MatchString(name):
		return fmt.Errorf("%.50q cannot name a method: use up to 40 letters, digits and . _ + -, beginning with a letter or digit", name)
	case slices.ContainsFunc(All, func(m Method) bool { return m.Name == name }):
		return fmt.Errorf("setmeet has a method %s of its own, so give the program another name", name)
	case strings.TrimSpace(command) == "":
		return fmt.Errorf("the method %s has no command", name)
	}
	return nil
}

// External returns the method whose two sides are the shell command.
func External(name, command string) Method {
	about := name + " is an external program, whose start-up is not timed, and whose CPU time and memory are not measured."
	return Method{Info: Info{Name: name, Role: Outside, About: about}, Command: command}
}

// IsExternal reports whether the method is a program that the user gave.
func (m Method) IsExternal() bool { return m.Command != "" }
