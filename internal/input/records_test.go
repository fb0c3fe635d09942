package input

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/setmeet/setmeet/internal/keys"
)

func load(t *testing.T, path string, columns ...string) *Records {
	t.Helper()
	source, err := Find(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(source.Close)
	records, err := source.LoadIndexed(t.Context(), keys.Format{Key: columns})
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func again(r *Records) (string, error) {
	var text strings.Builder
	err := r.Each(func(int) bool { return true }, func(record []byte, _ int) error {
		text.Write(record)
		return nil
	})
	return text.String(), err
}

func TestUTF16ReadsAsUTF8(t *testing.T) {
	const text = "café\r\n𝄞\r\n"
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		saved, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		records := load(t, write(t, filepath.Join(t.TempDir(), "f"), saved))
		if got, err := again(records); got != text || err != nil || records.Warnings != nil {
			t.Errorf("got %q, %v, %v", got, err, records.Warnings)
		}
	}
}

func TestAPipeIsReadAgainFromANamelessCopy(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	text := strings.Repeat("one\ntwo\nthree\n", 100_000)
	go func() {
		_, _ = w.WriteString(text)
		w.Close()
	}()
	records := load(t, fmt.Sprintf("/dev/fd/%d", r.Fd()))
	if got, err := again(records); got != text || err != nil || records.Set.Len() != 3 || records.Count != 300_000 {
		t.Errorf("got %d bytes, %v, %d keys in %d records", len(got), err, records.Set.Len(), records.Count)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the copy has a name: %v", left)
	}
}

func TestAChangedFileIsAnError(t *testing.T) {
	for _, changed := range []string{"a\nb\nc\n", "a\n", "a\nx\n", "a\n\n\n", "b\na\n", "a\na\n"} {
		path := write(t, filepath.Join(t.TempDir(), "f"), "a\nb\n")
		records := load(t, path)
		// The time of the change may be too coarse to give it away.
		stamp := records.source.info.ModTime()
		if err := os.Chtimes(write(t, path, changed), stamp, stamp); err != nil {
			t.Fatal(err)
		}
		if _, err := again(records); !errors.Is(err, ErrChanged) {
			t.Errorf("%q: got %v", changed, err)
		}
	}
}

func TestAChangedHeaderIsAnError(t *testing.T) {
	const rows = "1,\n,2\n3,\n5,9\n"
	for _, changed := range []string{"b,a\n", "a;b\n"} {
		path := write(t, filepath.Join(t.TempDir(), "f"), "a,b\n"+rows)
		records := load(t, path, "a")
		stamp := records.source.info.ModTime()
		if err := os.Chtimes(write(t, path, changed+rows), stamp, stamp); err != nil {
			t.Fatal(err)
		}
		if _, err := again(records); !errors.Is(err, ErrChanged) {
			t.Errorf("%q: got %v", changed, err)
		}
	}
}

func TestAReplacedFileIsStillRead(t *testing.T) {
	dir := t.TempDir()
	records := load(t, write(t, filepath.Join(dir, "f"), "old\n"))
	if err := os.Rename(write(t, filepath.Join(dir, "g"), "new\n"), filepath.Join(dir, "f")); err != nil {
		t.Fatal(err)
	}
	if got, err := again(records); got != "old\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
