package api

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"
)

// HTTP/1.0, which nginx speaks to a server by default, has no chunks. An answer without a length
// ends when the connection does, so a proxy passes one that was cut off on as whole.

// heldMax is the most bytes of an answer that are held back to learn its length. A route whose
// answers may be longer sets Content-Length itself.
const heldMax = 16 << 20

var errNoLength = errors.New("the answer is too long to send in HTTP/1.0")

// withLength gives each answer a Content-Length. Next must not compress, which takes that away.
func withLength(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		measured := &lengthWriter{ResponseWriter: w}
		next.ServeHTTP(measured, r)
		measured.finish()
	})
}

// A lengthWriter holds back an answer whose length is not known, until it is whole.
type lengthWriter struct {
	http.ResponseWriter
	status int
	held   bytes.Buffer
	// direct is true for an answer that shows by itself where it ends.
	direct bool
	// refused is true once a problem has been sent in the answer's place.
	refused bool
}

func (w *lengthWriter) WriteHeader(status int) {
	if w.status != 0 {
		return
	}
	w.status = status
	// A run's events end with one that says so, and are of no use unless they come at once.
	isEvents := strings.HasPrefix(w.Header().Get("Content-Type"), "text/event-stream")
	w.direct = isEvents || w.Header().Get("Content-Length") != ""
	if w.direct {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *lengthWriter) Write(data []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	switch {
	case w.direct:
		return w.ResponseWriter.Write(data)
	case w.refused:
		return 0, errNoLength
	case w.held.Len()+len(data) > heldMax:
		w.refuse()
		return 0, errNoLength
	}
	return w.held.Write(data)
}

// refuse sends a problem at once, since a route may abort when its write fails.
func (w *lengthWriter) refuse() {
	w.refused = true
	w.Header().Del("ETag")
	w.Header().Del("Content-Encoding")
	refusal := &lengthWriter{ResponseWriter: w.ResponseWriter}
	problem(http.StatusInternalServerError, "%v; in nginx, set `proxy_http_version 1.1`", errNoLength).write(refusal)
	refusal.finish()
	_ = http.NewResponseController(w.ResponseWriter).Flush() // The client may have left.
}

// FlushError is what an http.ResponseController calls to flush.
func (w *lengthWriter) FlushError() error {
	if !w.direct {
		return nil
	}
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *lengthWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// finish sends what was held back.
func (w *lengthWriter) finish() {
	if w.direct || w.refused {
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(w.held.Len()))
	w.ResponseWriter.WriteHeader(cmp.Or(w.status, http.StatusOK))
	_, _ = w.ResponseWriter.Write(w.held.Bytes()) // The client may have left.
}
