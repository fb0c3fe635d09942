//go:build !linux

package transport

// isPrompting reports whether a process may be waiting for a person's answer.
func isPrompting(int) bool { return couldPrompt() }
