package api

import (
	"context"
	"io"
	"net/http"
	"time"
)

const (
	// lingerMax is how long the server reads on from a client that is still sending after its answer.
	lingerMax = time.Second
	// writeMax is the most bytes that one deadline covers, so that a long key is not too slow
	// for a client that keeps reading.
	writeMax = 64 << 10
)

// serveWithIdleLimit serves a request whose client may take only so long over each read and
// write. Time in which the server is busy does not count. Once working has ended, reads and
// writes fail at once.
func serveWithIdleLimit(working context.Context, next http.Handler, limit time.Duration, w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	reading := deadline{set: control.SetReadDeadline, limit: limit, working: working}
	writing := deadline{set: control.SetWriteDeadline, limit: limit, working: working}

	interrupted := make(chan struct{})
	stop := context.AfterFunc(working, func() {
		reading.expire()
		writing.expire()
		close(interrupted)
	})
	defer func() {
		if !stop() {
			<-interrupted // No deadline may be set after the handler has returned.
		}
	}()

	body := &idleBody{ReadCloser: r.Body, deadline: reading, ownsConnection: r.ProtoMajor == 1}
	if r.ContentLength == 0 {
		body.ended = io.EOF
	}
	limited := r.WithContext(r.Context())
	limited.Body = body
	next.ServeHTTP(idleWriter{ResponseWriter: w, deadline: writing, body: body}, limited)
	writing.start() // net/http has yet to send what it has buffered.

	if body.ended == io.EOF { //nolint:errorlint // A Reader's end is never wrapped.
		return
	}
	// To close on a client that is still sending would reset the connection, and lose the answer.
	// A client that waits for "100 Continue" sends nothing until the body is first read.
	_ = control.SetReadDeadline(time.Now().Add(lingerMax))
	stillSending := body.ended == nil && (body.begun || r.Header.Get("Expect") == "")
	if stillSending && control.Flush() == nil {
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

// A deadline limits the transfers in one direction of a request.
type deadline struct {
	// set fails only once the connection has, or where it has no deadlines, so its error is ignored.
	set func(time.Time) error
	// limit is how long one transfer may take. There is none unless it is positive.
	limit   time.Duration
	working context.Context
}

func (d deadline) start() {
	if d.limit > 0 {
		_ = d.set(time.Now().Add(d.limit))
	}
	// This comes second, so that an interruption between the two cannot be undone.
	if d.working.Err() != nil {
		d.expire()
	}
}

func (d deadline) expire() { _ = d.set(time.Now().Add(-time.Second)) }

// around applies the deadline to one read or write.
func (d deadline) around(transfer func([]byte) (int, error), data []byte) (int, error) {
	d.start()
	n, err := transfer(data)
	_ = d.set(time.Time{})
	return n, err
}

// An idleBody is a request's body with a deadline on each read.
type idleBody struct {
	io.ReadCloser
	deadline deadline
	// ownsConnection is true in HTTP/1, where no other request can use the connection meanwhile.
	ownsConnection bool
	// begun is true after the first read, and ended is the error of the last one.
	begun bool
	ended error
}

func (b *idleBody) Read(p []byte) (n int, err error) {
	b.begun = true
	if b.ended == nil {
		n, b.ended = b.deadline.around(b.ReadCloser.Read, p)
	}
	return n, b.ended
}

// An idleWriter is a ResponseWriter with a deadline on each write.
type idleWriter struct {
	http.ResponseWriter
	deadline deadline
	body     *idleBody
}

func (w idleWriter) WriteHeader(status int) {
	if w.body.ended == nil && w.body.ownsConnection {
		w.Header().Set("Connection", "close") // Otherwise net/http would first wait for the rest of the body.
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w idleWriter) Write(data []byte) (int, error) {
	written := 0
	for written < len(data) {
		piece := data[written:min(written+writeMax, len(data))]
		n, err := w.deadline.around(w.ResponseWriter.Write, piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (w idleWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
