//go:build js && wasm

// Command wasm is the browser's peer: the intersect package, the key rules and
// the lock's member, driven from frontend/static/peer. One instance runs one job.
package main

import (
	"errors"
	"syscall/js"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/session"
)

// A badOption is the caller's mistake.
type badOption struct{ error }

func main() {
	h := newHost(js.Global().Get("setmeetHost"))
	jobs := map[string]func(*host) error{
		"intersect": runIntersection,
		"serve":     runServing,
		"invite":    runServing,
		"diff":      runDiff,
		"preview":   runPreview,
		"lock":      runLock,
	}
	if err := jobs[h.Get("job").Get("kind").String()](h); err != nil {
		report(h, session.ExplainEnding(err))
	}
	// The host drops the instance. Were it to exit, one of the runtime's timers
	// could still fire, and throw.
	select {}
}

// report hands a failure to the host, with any options named as JavaScript names them.
func report(h *host, err error) {
	known, ok := errors.AsType[*failure.Error](err)
	if !ok {
		h.Call("fail", err.Error(), errors.As(err, new(badOption)))
		return
	}
	message := known.Explain(func(option string) string { return "keyRules." + failure.CamelCase(option) })
	if name := h.Get("job").Get("name"); name.Truthy() && !session.IsEnding(known.Code) {
		message = name.String() + ": " + message
	}
	// Any other known failure is in the input.
	code := "unreadable"
	if known.Code == failure.KeyRules || known.Code == failure.NoElements {
		code = "session"
	}
	if session.IsEnding(known.Code) {
		code = "unreachable"
	}
	problem := map[string]any{"code": string(known.Code), "line": known.Line, "cause": known.Cause}
	h.Call("fail", message, known.Code == failure.BadOption, code, problem)
}
