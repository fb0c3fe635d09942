package api

import (
	"io"
	"net/http"
	"time"
)

const lingerMax = time.Second

// withIdleLimit serves a request whose client may take any time in all, but only
// so long over each read and write. Time that the server is busy does not count.
func withIdleLimit(next http.Handler, limit time.Duration, w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	body := &idleBody{ReadCloser: r.Body, limit: deadline{control.SetReadDeadline, limit}, alone: r.ProtoMajor == 1}
	if r.ContentLength == 0 {
		body.ended = io.EOF
	}
	limited := r.WithContext(r.Context())
	limited.Body = body
	writer := idleWriter{w, deadline{control.SetWriteDeadline, limit}, body}
	next.ServeHTTP(writer, limited)
	writer.limit.start()      // net/http has yet to send what is buffered
	if body.ended == io.EOF { //nolint:errorlint // a Reader's end is never wrapped
		return
	}
	// Closing on a client that is still sending would reset the connection, and lose the answer.
	_ = control.SetReadDeadline(time.Now().Add(lingerMax))
	if body.ended == nil && (body.begun || r.Header.Get("Expect") == "") && control.Flush() == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

type deadline struct {
	set   func(time.Time) error // fails only once the connection has
	after time.Duration
}

func (d deadline) start() {
	if d.after > 0 {
		_ = d.set(time.Now().Add(d.after))
	}
}

func (d deadline) around(transfer func([]byte) (int, error), data []byte) (int, error) {
	d.start()
	n, err := transfer(data)
	_ = d.set(time.Time{})
	return n, err
}

type idleBody struct {
	io.ReadCloser
	limit deadline
	alone bool // on its connection, as in HTTP/1
	begun bool
	ended error
}

func (b *idleBody) Read(p []byte) (n int, err error) {
	if b.begun = true; b.ended == nil {
		n, b.ended = b.limit.around(b.ReadCloser.Read, p)
	}
	return n, b.ended
}

type idleWriter struct {
	http.ResponseWriter
	limit deadline
	body  *idleBody
}

func (w idleWriter) WriteHeader(status int) {
	if w.body.ended == nil && w.body.alone {
		w.Header().Set("Connection", "close") // or net/http would first wait for the rest
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w idleWriter) Write(data []byte) (written int, err error) {
	// In pieces, so that a long key is not too slow for a client that keeps reading.
	for n := 0; len(data) > written && err == nil; written += n {
		n, err = w.limit.around(w.ResponseWriter.Write, data[written:min(written+64<<10, len(data))])
	}
	return written, err
}

func (w idleWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
