//go:build !amd64 || purego

package records

// splitPlain gains nothing without vector instructions.
func (*lineReader) splitPlain(*Batch) bool { return false }
