package transport

import (
	"os"
	"runtime"
)

// hasTerminal reports whether a program that this process starts can reach a person's terminal.
// ssh asks there, wherever its standard input and output lead.
func hasTerminal() bool {
	name := "/dev/tty"
	if runtime.GOOS == "windows" {
		name = "CONIN$"
	}
	terminal, err := os.Open(name)
	if err != nil {
		return false
	}
	_ = terminal.Close()
	return true
}

// couldPrompt is the answer where the system does not show whether a process is asking a person
// something: it may be, if it has a way to.
func couldPrompt() bool { return hasTerminal() || os.Getenv("SSH_ASKPASS") != "" }
