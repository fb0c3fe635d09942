package tocsv

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/failure"
)

var testLimits = Limits{Text: 16 << 20, Row: 1 << 20, Memory: 64 << 20}

func jobOf(file []byte, output io.Writer) Job {
	return Job{File: io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))), Output: output, End: '\n', Limits: testLimits}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantRefusal(t *testing.T, what string, err error, code failure.Code, says string) {
	t.Helper()
	known, ok := errors.AsType[*failure.Error](err)
	if !ok || known.Code != code || !strings.Contains(err.Error(), says) {
		t.Errorf("%s: got %v, want %s with %q", what, err, code, says)
	}
}
