package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
)

func wantStale(t *testing.T, err error, highest uint64) {
	t.Helper()
	if stale, ok := errors.AsType[*StaleError](err); !ok || stale.Highest != highest {
		t.Errorf("got %v, want a refusal that names %d", err, highest)
	}
}

func TestAFenceOutlivesItsSetAndTheServer(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, 10))
	put(t, s, "a", "key")
	must(0, errors.Join(s.Fence("a", "jobs", 7), s.Fence("a", "jobs", 7), s.Fence("a", "other", 1), s.Fence("b", "jobs", 1)))
	must(0, errors.Join(s.Delete(t.Context(), "a", always), s.Close()))
	s = must(Open(dir, 10))
	defer s.Close()
	wantStale(t, s.Fence("a", "jobs", 6), 7)
}

func TestDamageNeverLowersAnEpochOrAFence(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, 10))
	defer s.Close()
	must(0, errors.Join(s.SaveLock("jobs", lock.Record{Epoch: 1024, Lease: time.Second}), s.Fence("a", "jobs", 7)))
	for pattern, use := range map[string]func() error{
		"locks/*":    func() error { _, err := s.LoadLock("jobs"); return err },
		"fences/*/*": func() error { return s.Fence("a", "jobs", 8) },
	} {
		path := must(filepath.Glob(filepath.Join(dir, pattern)))[0]
		whole := must(os.ReadFile(path))
		for at := range whole {
			flipped := append([]byte{}, whole...)
			flipped[at] ^= 1
			for _, damage := range [][]byte{flipped, whole[:at]} {
				must(0, os.WriteFile(path, damage, 0o600))
				if err := use(); !errors.As(err, new(*UnreadableError)) {
					t.Fatalf("%s, damaged at byte %d: got %v", pattern, at, err)
				}
			}
		}
	}
}

func TestALocksRecordIsKeptWhole(t *testing.T) {
	s := must(Open(t.TempDir(), 10))
	defer s.Close()
	saved := lock.Record{Epoch: 1024, Lease: time.Second, Origin: "here"}
	must(0, s.SaveLock("jobs", saved))
	if got := must(s.LoadLock("jobs")); got != saved {
		t.Errorf("got %+v, want %+v", got, saved)
	}
}
