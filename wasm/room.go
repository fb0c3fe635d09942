//go:build js && wasm

package main

import (
	"github.com/setmeet/setmeet/internal/wire"
)

// openRoom tells the relay this side's terms, and returns when a guest has come. The notes are
// JSON, which the host reads and writes.
func openRoom(mine *side, descriptor string) error {
	h := mine.host
	stream := h.socket()
	terms := h.Call("terms", descriptor, listOf(mine.header.KeyColumns)).String()
	_, _ = stream.Write(wire.AppendFrame(nil, wire.Last, []byte(terms))) // The host reports a failure itself.
	for _, receiver := range []string{"invited", "joined"} {
		note, err := readNote(stream)
		if err != nil {
			return err
		}
		h.Call(receiver, note)
	}
	return nil
}

// readNote returns the next frame that is no sign of life.
func readNote(stream *socket) (string, error) {
	for {
		kind, text, err := wire.ReadFrame(stream, nil)
		if err != nil || kind == wire.Last {
			return string(text), err
		}
	}
}
