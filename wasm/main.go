//go:build js && wasm

// Command wasm is the browser's peer: the intersect package and the key rules,
// driven by frontend/static/peer/session.js. One instance runs one job.
package main

import "syscall/js"

func main() {
	h := newHost(js.Global().Get("setmeetHost"))
	if err := runIntersection(h); err != nil {
		h.Call("fail", err.Error())
	}
	// The host drops the instance. Were it to exit, one of the runtime's timers
	// could still fire, and throw.
	select {}
}
