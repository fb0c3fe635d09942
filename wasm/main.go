//go:build js && wasm

// Command wasm is the browser's peer: the intersect package, the key rules and
// the lock's member, driven from frontend/static/peer. One instance runs one job.
package main

import (
	"errors"
	"syscall/js"
)

// A badOption is the caller's mistake.
type badOption struct{ error }

func main() {
	h := newHost(js.Global().Get("setmeetHost"))
	jobs := map[string]func(*host) error{"intersect": runIntersection, "preview": runPreview, "lock": runLock}
	if err := jobs[h.Get("job").Get("kind").String()](h); err != nil {
		h.Call("fail", err.Error(), errors.As(err, new(badOption)))
	}
	// The host drops the instance. Were it to exit, one of the runtime's timers
	// could still fire, and throw.
	select {}
}
