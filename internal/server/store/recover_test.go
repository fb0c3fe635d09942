package store

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/setmeet/setmeet/intersect"
)

func wantAside(t *testing.T, s *Store, want ...string) {
	t.Helper()
	if got, _, err := s.Aside(); err != nil || !slices.Equal(got, want) {
		t.Errorf("aside are %q, %v; want %q", got, err, want)
	}
}

func TestFilesWithoutARecordArePutAside(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, 1000))
	put(t, s, "a", "one", "two")
	s.Close()
	record := filepath.Join(dir, "sets", recordFile("a"))
	backup := filepath.Join(t.TempDir(), "record")
	must(0, os.Rename(record, backup))
	for range 2 {
		s = must(Open(dir, 1000))
		if _, err := s.Get("a"); !errors.Is(err, ErrNotFound) {
			t.Errorf("got %v", err)
		}
		wantAside(t, s, "a")
		s.Close()
	}

	must(0, os.Rename(backup, record))
	s = must(Open(dir, 1000))
	defer s.Close()
	wantKeys(t, s, "a", "one", "two")
	wantAside(t, s)
}

func TestAnOldRecordDoesNotDestroyNewerFiles(t *testing.T) {
	dir := t.TempDir()
	record := filepath.Join(dir, "sets", recordFile("a"))
	s := must(Open(dir, 1000))
	put(t, s, "a", "old")
	old := must(os.ReadFile(record))
	put(t, s, "a", "new")
	latest := must(os.ReadFile(record))
	s.Close()

	must(0, os.WriteFile(record, old, 0o600))
	s = must(Open(dir, 1000))
	wantAside(t, s, "a")
	s.Close()
	must(0, os.WriteFile(record, latest, 0o600))
	s = must(Open(dir, 1000))
	defer s.Close()
	wantKeys(t, s, "a", "new")
}

// A copy of the directory stands for what a crash at that moment would leave.
func TestWhatACrashLeavesIsRemoved(t *testing.T) {
	dir := t.TempDir()
	var crashes []string
	crash := func(*Version) error {
		crashes = append(crashes, t.TempDir())
		return os.CopyFS(crashes[len(crashes)-1], os.DirFS(dir))
	}
	s := must(Open(dir, 1000))
	defer s.Close()
	must(s.Put(t.Context(), Info{Name: "a", KeyRules: "raw/1"}, FeedOf(keyList("one")), crash))
	reading := must(s.Get("a"))
	defer reading.Release()
	must(0, s.Delete(t.Context(), "a", always))
	must(0, crash(nil))

	for _, crashed := range crashes {
		left := files(crashed)
		s := must(Open(crashed, 1000))
		wantAside(t, s)
		if len(left) == 0 || len(files(crashed)) > 0 || s.Len() > 0 {
			t.Errorf("of %v there remain %v", left, files(crashed))
		}
		s.Close()
	}
}

func TestOnlyTheSetsUsedLastStayMapped(t *testing.T) {
	s := must(Open(t.TempDir(), 1000))
	defer s.Close()
	s.mappings.idleMax = 4
	put(t, s, "held", "key")
	held := must(s.Get("held"))
	defer held.Release()
	must(0, held.Use(func(set *intersect.Set, _ func() error) error {
		for i := range 10 {
			put(t, s, strconv.Itoa(i), strconv.Itoa(i))
			wantKeys(t, s, strconv.Itoa(i), strconv.Itoa(i))
		}
		if len(s.mappings.byFile) != 5 || set.Indexes(nil, []byte("key"))[0] != 0 {
			t.Errorf("%d files are mapped", len(s.mappings.byFile))
		}
		return nil
	}))
	wantKeys(t, s, "0", "0")
}
