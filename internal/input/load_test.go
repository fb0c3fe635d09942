package input

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/records"
)

func load(t *testing.T, path string, options records.Options) *Records {
	t.Helper()
	source, err := Find(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(source.Close)
	loaded, err := loadSource(t, source, options)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func loadSource(t *testing.T, source *Source, options records.Options) (*Records, error) {
	format, err := source.Format(options, false)
	if err == nil {
		format, err = format.WithOwnRules()
	}
	if err != nil {
		return nil, err
	}
	return source.LoadIndexed(t.Context(), format)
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
	loaded := load(t, fmt.Sprintf("/dev/fd/%d", r.Fd()), records.Options{})
	if got, err := again(loaded); got != text || err != nil || loaded.Set.Len() != 3 || loaded.Count != 300_000 {
		t.Errorf("got %d bytes, %v, %d keys in %d records", len(got), err, loaded.Set.Len(), loaded.Count)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the copy has a name: %v", left)
	}
}

func TestAChangedFileIsAnError(t *testing.T) {
	for _, changed := range []string{"a\nb\nc\n", "a\n", "a\nx\n", "a\n\n\n", "b\na\n", "a\na\n"} {
		path := write(t, filepath.Join(t.TempDir(), "f"), "a\nb\n")
		loaded := load(t, path, records.Options{})
		// The time of the change may be too coarse to give it away.
		stamp := loaded.source.info.ModTime()
		if err := os.Chtimes(write(t, path, changed), stamp, stamp); err != nil {
			t.Fatal(err)
		}
		if _, err := again(loaded); !errors.Is(err, ErrChanged) {
			t.Errorf("%q: got %v", changed, err)
		}
	}
}

func TestAChangedHeaderIsAnError(t *testing.T) {
	const rows = "1,\n,2\n3,\n5,9\n"
	for _, changed := range []string{"b,a\n", "a;b\n"} {
		path := write(t, filepath.Join(t.TempDir(), "f"), "a,b\n"+rows)
		loaded := load(t, path, records.Options{Key: "a"})
		stamp := loaded.source.info.ModTime()
		if err := os.Chtimes(write(t, path, changed+rows), stamp, stamp); err != nil {
			t.Fatal(err)
		}
		if _, err := again(loaded); !errors.Is(err, ErrChanged) {
			t.Errorf("%q: got %v", changed, err)
		}
	}
}

func TestAReplacedFileIsStillRead(t *testing.T) {
	dir := t.TempDir()
	loaded := load(t, write(t, filepath.Join(dir, "f"), "old\n"), records.Options{})
	if err := os.Rename(write(t, filepath.Join(dir, "g"), "new\n"), filepath.Join(dir, "f")); err != nil {
		t.Fatal(err)
	}
	if got, err := again(loaded); got != "old\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAFileThatCannotBeUnpackedWholeIsNamed(t *testing.T) {
	source, err := Find(write(t, filepath.Join(t.TempDir(), "f.bz2"), "BZh9"))
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	content, err := source.Whole()
	if err == nil {
		_, err = io.ReadAll(content)
	}
	if err == nil || !strings.Contains(err.Error(), "f.bz2: it is cut short") {
		t.Errorf("got %v", err)
	}
}
