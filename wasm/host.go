//go:build js && wasm

package main

import (
	"io"
	"syscall/js"
)

// A host is the JavaScript side. It owns the files and the socket, and reports
// their failures itself: a call that fails is never answered.
type host struct {
	js.Value
	answer  js.Func
	answers chan js.Value
}

func newHost(value js.Value) *host {
	h := &host{Value: value, answers: make(chan js.Value, 1)}
	h.answer = js.FuncOf(func(_ js.Value, args []js.Value) any {
		h.answers <- args[0]
		return nil
	})
	return h
}

// await calls a method that returns a promise, and lets the event loop run meanwhile.
func (h *host) await(method string, args ...any) js.Value {
	h.Call("settle", h.Call(method, args...), h.answer)
	return <-h.answers
}

// A source reads the chunks that a method of the host returns, up to a null.
type source struct {
	host   *host
	method string

	chunk  js.Value // what is unread of the latest one
	unread int      // its length
}

func (s *source) Read(p []byte) (int, error) {
	for s.unread == 0 {
		s.chunk = s.host.await(s.method)
		if s.chunk.IsNull() {
			return 0, io.EOF
		}
		s.unread = s.chunk.Length()
	}
	n := js.CopyBytesToGo(p, s.chunk)
	s.unread -= n
	if s.unread > 0 {
		s.chunk = s.chunk.Call("subarray", n)
	}
	return n, nil
}

func toJS(data []byte) js.Value {
	array := js.Global().Get("Uint8Array").New(len(data))
	js.CopyBytesToJS(array, data)
	return array
}

func listOf(texts []string) (list []any) {
	for _, text := range texts {
		list = append(list, text)
	}
	return list
}

func stringsOf(list js.Value) (texts []string) {
	for i := range list.Length() {
		texts = append(texts, list.Index(i).String())
	}
	return texts
}

// A socket is the session's stream. Each Write is one whole frame.
type socket struct{ source }

func (h *host) socket() *socket { return &socket{source{host: h, method: "receive"}} }

func (s *socket) Write(frame []byte) (int, error) {
	s.host.Call("send", toJS(frame))
	return len(frame), nil
}
