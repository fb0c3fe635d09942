//go:build !unix

package external

import (
	"errors"
	"os/exec"
)

// A group cannot be made here, since nothing would end the children of a program that hangs.
type group struct{}

func newGroup(string) (*group, error) {
	return nil, errors.New("external methods need a Unix system; on Windows, use WSL")
}

func (*group) command(string) *exec.Cmd { return nil }

func (*group) start(*exec.Cmd) error { return errors.ErrUnsupported }

func (*group) kill() {}
