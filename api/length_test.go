package api

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
)

func TestAnAnswerOfUnknownLengthIsHeldOrRefused(t *testing.T) {
	t.Parallel()
	piece := []byte(strings.Repeat("x", 1<<20))
	for _, c := range []struct {
		name, header, value string
		pieces, status      int
	}{
		{"held", "ETag", `"1"`, heldMax >> 20, http.StatusCreated},
		{"too long to hold", "ETag", `"1"`, heldMax>>20 + 2, http.StatusInternalServerError},
		{"of known length", "Content-Length", strconv.Itoa(20 << 20), 20, http.StatusCreated},
	} {
		answer := httptest.NewRecorder()
		withLength(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(c.header, c.value)
			w.WriteHeader(http.StatusCreated)
			for range c.pieces {
				_, _ = w.Write(piece)
				_ = http.NewResponseController(w).Flush()
			}
		})).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))

		length := answer.Result().ContentLength
		whole := length == int64(c.pieces*len(piece))
		advised := strings.Contains(answer.Body.String(), "proxy_http_version 1.1")
		if answer.Code != c.status || length != int64(answer.Body.Len()) || whole == advised {
			t.Errorf("%s: got %d with a length of %d, and %d bytes", c.name, answer.Code, length, answer.Body.Len())
		}
	}
}

func TestEventsAreNotHeld(t *testing.T) {
	t.Parallel()
	answer := httptest.NewRecorder()
	withLength(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write([]byte("data: 1\n\n"))
		_ = http.NewResponseController(w).Flush()
		if !answer.Flushed || answer.Body.Len() == 0 {
			t.Error("the event has not been sent")
		}
	})).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))
}
