package api

import (
	"io"
	"net/http"
	"time"
)

// withIdleLimit serves a request whose client may take any time in all, but only
// so long over each read and write. Time that the server is busy does not count.
func withIdleLimit(next http.Handler, limit time.Duration, w http.ResponseWriter, r *http.Request) {
	if limit <= 0 {
		next.ServeHTTP(w, r)
		return
	}
	control := http.NewResponseController(w)
	limited := r.WithContext(r.Context())
	limited.Body = &idleBody{ReadCloser: r.Body, limit: deadline{control.SetReadDeadline, limit}}
	writer := idleWriter{w, deadline{control.SetWriteDeadline, limit}}
	next.ServeHTTP(writer, limited)
	// Yet to come: net/http skips what is unread, and sends what is buffered.
	_ = control.SetReadDeadline(time.Now().Add(min(limit, time.Second)))
	_ = control.SetWriteDeadline(time.Now().Add(2 * limit))
}

type deadline struct {
	set   func(time.Time) error // fails only once the connection has
	after time.Duration
}

func (d deadline) around(transfer func([]byte) (int, error), data []byte) (int, error) {
	_ = d.set(time.Now().Add(d.after))
	n, err := transfer(data)
	_ = d.set(time.Time{})
	return n, err
}

type idleBody struct {
	io.ReadCloser
	limit deadline
	ended error
}

func (b *idleBody) Read(p []byte) (n int, err error) {
	if b.ended == nil {
		n, b.ended = b.limit.around(b.ReadCloser.Read, p)
	}
	return n, b.ended
}

type idleWriter struct {
	http.ResponseWriter
	limit deadline
}

func (w idleWriter) Write(data []byte) (written int, err error) {
	// In pieces, so that a long key is not too slow for a client that keeps reading.
	for n := 0; len(data) > written && err == nil; written += n {
		n, err = w.limit.around(w.ResponseWriter.Write, data[written:min(written+64<<10, len(data))])
	}
	return written, err
}

func (w idleWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
