// Command joindata copies a module from Go's linker to standard output, with its data in one segment.
//
// The linker leaves out each run of zeros, and so writes tens of thousands of segments. Their
// addresses compress far worse than the zeros do: joining them saves 100 kB after gzip.
package main

import (
	"encoding/binary"
	"errors"
	"io"
	"log"
	"os"
)

// These are from WebAssembly's binary format.
const (
	headerSize  = 8
	dataSection = 11
	i32Const    = 0x41
	end         = 0x0b
)

var errForm = errors.New("the module is not as Go's linker writes one")

func main() {
	module, err := io.ReadAll(os.Stdin)
	if err == nil {
		module, err = join(module)
	}
	if err == nil {
		_, err = os.Stdout.Write(module)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func join(module []byte) ([]byte, error) {
	in := cursor{rest: module}
	joined := append([]byte{}, in.take(headerSize)...)
	for len(in.rest) > 0 {
		id := in.number()
		section := in.take(in.number())
		if id == dataSection {
			segments := cursor{rest: section}
			section = joinSegments(&segments)
			in.failed = in.failed || segments.failed
		}
		joined = binary.AppendUvarint(joined, uint64(id))
		joined = appendSized(joined, section)
	}
	if in.failed {
		return nil, errForm
	}
	return joined, nil
}

// joinSegments returns a data section that fills the memory as the given one does. Its one segment begins at address 0.
func joinSegments(in *cursor) []byte {
	var memory []byte
	for range in.number() {
		in.expect(0) // The segment is for the first memory.
		in.expect(i32Const)
		address := in.number() // It is signed, but never negative.
		in.expect(end)
		data := in.take(in.number())
		if in.failed {
			return nil
		}
		missing := max(address+len(data)-len(memory), 0)
		memory = append(memory, make([]byte, missing)...)
		copy(memory[address:], data)
	}
	return appendSized([]byte{1, 0, i32Const, 0, end}, memory)
}

func appendSized(to, data []byte) []byte {
	to = binary.AppendUvarint(to, uint64(len(data)))
	return append(to, data...)
}

// A cursor reads a module. Once it has failed, it has nothing left.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() { *c = cursor{failed: true} }

func (c *cursor) number() int {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 || n >= 1<<30 {
		c.fail()
		return 0
	}
	c.rest = c.rest[size:]
	return int(n)
}

func (c *cursor) expect(want int) {
	if c.number() != want {
		c.fail()
	}
}

func (c *cursor) take(size int) []byte {
	if size > len(c.rest) {
		c.fail()
		return nil
	}
	taken := c.rest[:size]
	c.rest = c.rest[size:]
	return taken
}
