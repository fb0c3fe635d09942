package main

import "testing"

func TestJoin(t *testing.T) {
	const (
		before = "\x00asm\x01\x00\x00\x00" + "\x05\x03\x01\x00\x01"
		after  = "\x00\x02\x01n"
		// The segments put "c" at 5, and "ab" at 1.
		apart  = "\x0b\x0e\x02" + "\x00\x41\x05\x0b\x01c" + "\x00\x41\x01\x0b\x02ab"
		joined = "\x0b\x0c\x01" + "\x00\x41\x00\x0b\x06\x00ab\x00\x00c"
	)
	got, err := join([]byte(before + apart + after))
	if err != nil || string(got) != before+joined+after {
		t.Errorf("got %q and %v", got, err)
	}

	const passive = "\x0b\x04\x01" + "\x01\x01c"
	for _, module := range []string{"", before + apart[:len(apart)-1], before + passive} {
		_, err := join([]byte(module))
		if err == nil {
			t.Errorf("%q is accepted", module)
		}
	}
}
