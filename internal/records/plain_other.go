//go:build !(amd64 || (wasm && kernels)) || purego

package records

// splitPlain gains nothing without vector instructions.
func (*lineReader) splitPlain(*Batch) bool { return false }
