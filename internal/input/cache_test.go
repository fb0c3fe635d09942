package input

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/records"
)

// hashTree returns the keys of a directory's files, and how many bytes it had to read for them.
func hashTree(t *testing.T, dir string, options records.Options) (keys []string, read int64) {
	t.Helper()
	source, err := Find(dir)
	if err != nil {
		t.Fatal(err)
	}
	source.Progress = &Progress{}
	options.By = "both"
	format, err := source.Format(options, false)
	if err == nil {
		format, err = format.WithOwnRules()
	}
	if err != nil {
		t.Fatal(err)
	}
	files, err := source.hashFiles(t.Context(), format)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		keys = append(keys, string(f.key))
	}
	return keys, source.Progress.Done.Load()
}

func TestTheCacheReadsOnlyWhatMayHaveChanged(t *testing.T) {
	home := t.TempDir()
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(variable, home)
	}
	dir := t.TempDir()
	// Each size is a power of two, so the bytes that were read tell which files were.
	sizes := map[string]int{"kept": 1, "rewritten": 2, "replaced": 4, "future": 8}
	for name, size := range sizes {
		write(t, filepath.Join(dir, name), strings.Repeat("a", size))
	}
	setTime := func(name string, to time.Time) {
		if err := os.Chtimes(filepath.Join(dir, name), to, to); err != nil {
			t.Fatal(err)
		}
	}
	past := time.Now().Add(-time.Hour)
	setTime("rewritten", past)
	setTime("replaced", past)
	setTime("future", time.Now().Add(time.Hour))
	check := func(when, exclude string, wantRead int64) {
		t.Helper()
		got, read := hashTree(t, dir, records.Options{Cache: true, Exclude: exclude})
		want, _ := hashTree(t, dir, records.Options{Exclude: exclude})
		if read != wantRead || !slices.Equal(got, want) {
			t.Errorf("%s: read %d bytes, want %d; got %q, want %q", when, read, wantRead, got, want)
		}
	}
	time.Sleep(settlingTime + 50*time.Millisecond)
	check("at first", "", 15)
	check("with a file left out", "kept", 8)
	check("with no change", "", 8)

	cache, err := openCache(dir)
	if err != nil {
		t.Fatal(err)
	}
	saved, _ := os.ReadFile(cache.name)
	sum := string(cache.entries["kept"].Sum)
	write(t, cache.name, strings.Replace(string(saved), sum, strings.Repeat("0", len(sum)), 1))
	check("with a damaged cache", "", 15)

	write(t, filepath.Join(dir, "rewritten"), "bb")
	setTime("rewritten", past)
	write(t, filepath.Join(dir, "next"), "bbbb")
	setTime("next", past)
	if err := os.Rename(filepath.Join(dir, "next"), filepath.Join(dir, "replaced")); err != nil {
		t.Fatal(err)
	}
	check("after changes that keep the size and the time", "", 14)
}

func TestAFileThatWasJustWrittenIsNotSettled(t *testing.T) {
	name := filepath.Join(t.TempDir(), "fresh")
	start := time.Now()
	write(t, name, "a")
	past := start.Add(-time.Hour)
	if err := os.Chtimes(name, past, past); err != nil {
		t.Fatal(err)
	}
	if settledStamp(name) != nil && time.Since(start) < settlingTime/2 {
		t.Error("its hash would be kept")
	}
}
