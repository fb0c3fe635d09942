package store

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/intersect"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func always(*Version) error { return nil }

func keyList(texts ...string) (keys [][]byte) {
	for _, text := range texts {
		keys = append(keys, []byte(text))
	}
	return keys
}

func put(t *testing.T, s *Store, name string, keys ...string) {
	t.Helper()
	if _, err := s.Put(t.Context(), Info{Name: name, KeyRules: "raw/1"}, FeedOf(keyList(keys...)), always); err != nil {
		t.Fatal(err)
	}
}

func numbered(first, end int) (keys []string) {
	for i := first; i < end; i++ {
		keys = append(keys, strconv.Itoa(i))
	}
	return keys
}

func distinct(keys []string) (firsts []string) {
	seen := map[string]bool{}
	for _, key := range keys {
		if !seen[key] {
			seen[key], firsts = true, append(firsts, key)
		}
	}
	return firsts
}

// read returns a version's keys, once each, if its ids and count agree with them.
func read(v *Version) ([]string, error) {
	var prepared []byte
	err := v.Use(func(set *intersect.Set, intact func() error) error {
		prepared = bytes.Clone(set.Bytes())
		return intact()
	})
	if err != nil {
		return nil, err
	}
	var keys []string
	for key, err := range v.Keys() {
		if err != nil {
			return nil, err
		}
		keys = append(keys, string(key))
	}
	firsts := distinct(keys)
	if !bytes.Equal(prepared, must(intersect.NewSet(slices.Values(keyList(keys...)))).Bytes()) ||
		v.Count != len(firsts) || len(keys) > len(firsts) && !v.Repeats() {
		return nil, errors.New("the ids, the keys and the record disagree")
	}
	return firsts, nil
}

func wantKeys(t *testing.T, s *Store, name string, want ...string) {
	t.Helper()
	v := must(s.Get(name))
	defer v.Release()
	if got, err := read(v); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%s: got %.20q, %v; want %.20q", name, got, err, want)
	}
}

func files(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "sets", "*"))) }

func TestAgainstAList(t *testing.T) {
	for seed := range uint64(6) {
		random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		// Long keys make several segments of a few.
		padding := strings.Repeat("x", []int{0, 1, smallSegmentMax / 4, 3, 100, segmentSize / 6}[seed])
		some := func(most int, parity int) (keys []string) {
			for range random.IntN(most) {
				key := fmt.Sprint(2*random.IntN(15)+parity, padding)
				if key[0] == '0' {
					key = ""
				}
				keys = append(keys, key)
			}
			return keys
		}
		s := must(Open(dir, 1000))
		var want []string
		for step := range 25 {
			switch action := random.IntN(8); {
			case step == 0 || action == 0:
				want = append(some(20, 0), some(20, 1)...)
				put(t, s, "a", want...)
			case action == 1:
				s.Close()
				s = must(Open(dir, 1000))
			default:
				add, remove := some(6, action%2), some(20, 1-action%2)
				must(s.Patch(t.Context(), "a", FeedOf(keyList(add...)), keyList(remove...), always))
				want = slices.DeleteFunc(append(want, add...), func(key string) bool { return slices.Contains(remove, key) })
			}
			wantKeys(t, s, "a", distinct(want)...)
		}
		if err := s.Delete(t.Context(), "a", always); err != nil || len(files(dir)) > 0 {
			t.Errorf("seed %d: after Delete, %v and the files %v", seed, err, files(dir))
		}
		s.Close()
	}
}

func TestPatchSharesWhatItLeavesAlone(t *testing.T) {
	s := must(Open(t.TempDir(), 1000))
	defer s.Close()
	long := strings.Repeat("x", segmentSize)
	put(t, s, "a", "1"+long, "2"+long, "3")
	before := must(s.Get("a"))
	defer before.Release()
	if same := must(s.Patch(t.Context(), "a", FeedOf(keyList("3")), keyList("4"), always)); !reflect.DeepEqual(same, before.Info) {
		t.Errorf("a patch that changed nothing made %+v", same)
	}
	must(s.Patch(t.Context(), "a", FeedOf(keyList("4")), keyList("2"+long), always))
	after := must(s.Get("a"))
	defer after.Release()
	if len(after.Segments) != 2 || after.Segments[0] != before.Segments[0] || after.Tag == before.Tag {
		t.Errorf("%+v became %+v", before.record, after.record)
	}
}

func TestAVersionOutlivesItsSet(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, 1000))
	defer s.Close()
	put(t, s, "a", "old")
	v := must(s.Get("a"))
	put(t, s, "a", "new")
	deleted := s.Delete(t.Context(), "a", always)
	if keys, err := read(v); deleted != nil || err != nil || !slices.Equal(keys, []string{"old"}) {
		t.Errorf("got %q, %v, %v", keys, err, deleted)
	}
	if v.Release(); len(files(dir)) > 0 {
		t.Errorf("left %v", files(dir))
	}
}

func TestEveryDamagedByteIsFound(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, 1000))
	put(t, s, "a", "one", "two")
	victims := files(dir)
	put(t, s, "b", "spared")
	s.Close()
	for _, path := range victims {
		whole := must(os.ReadFile(path))
		damages := [][]byte{nil, append(bytes.Clone(whole), 0)}
		for i := range whole {
			flipped := bytes.Clone(whole)
			flipped[i] ^= 1 << (i % 8)
			damages = append(damages, flipped, whole[:i])
		}
		for _, data := range damages {
			if data == nil && strings.HasSuffix(path, ".set") {
				continue // TestFilesWithoutARecordArePutAside has this case.
			}
			if os.Remove(path); data != nil {
				must(0, os.WriteFile(path, data, 0o600))
			}
			s := must(Open(dir, 1000))
			v := must(s.Get("a"))
			var unreadable *UnreadableError
			if _, err := read(v); !errors.As(err, &unreadable) || unreadable.File != filepath.Base(path) {
				t.Fatalf("%s as %q: got %v", path, data, err)
			}
			v.Release()
			wantKeys(t, s, "b", "spared")
			s.Close()
		}
		must(0, os.WriteFile(path, whole, 0o600))
	}
	// Opening the damaged set has removed nothing of it.
	s = must(Open(dir, 1000))
	defer s.Close()
	wantKeys(t, s, "a", "one", "two")
}

func TestReplacingAnUnreadableSetRemovesItsFiles(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, 1000))
	put(t, s, "a", "one")
	s.Close()
	must(0, os.Truncate(filepath.Join(dir, "sets", recordFile("a")), 20))
	s = must(Open(dir, 1000))
	defer s.Close()
	put(t, s, "a", "two")
	if wantKeys(t, s, "a", "two"); len(files(dir)) != 3 {
		t.Errorf("left %v", files(dir))
	}
}

func TestDamageWhileInUse(t *testing.T) {
	for name, damage := range map[string]func(*os.File) error{
		"overwritten": func(f *os.File) error { _, err := f.WriteAt(make([]byte, 4096), 8192); return err },
		"cut short":   func(f *os.File) error { return f.Truncate(100) },
	} {
		s := must(Open(t.TempDir(), 1e6))
		put(t, s, "a", strings.Fields(fmt.Sprint(rand.New(rand.NewPCG(1, 1)).Perm(50_000)))...)
		v := must(s.Get("a"))
		time.Sleep(20 * time.Millisecond) // for the file system's clock to tick
		err := v.Use(func(set *intersect.Set, intact func() error) error {
			file := must(os.OpenFile(s.path(v.IDs.File), os.O_WRONLY, 0))
			must(0, errors.Join(damage(file), file.Close()))
			parallel.Each(8, func(_ *struct{}, i int) { set.Indexes(nil, fmt.Append(nil, i)) })
			return intact()
		})
		// As if it had left no trace.
		file := s.idsFileOf(v.IDs)
		file.checked, file.trustedUntil = file.stamp(), time.Now().Add(time.Hour)
		// This is enough for the set to settle, which must not seal the damage into a new file.
		_, patched := s.Patch(t.Context(), "a", FeedOf(keyList(numbered(100_000, 120_000)...)), nil, always)
		if !errors.As(err, new(*UnreadableError)) || !errors.As(patched, new(*UnreadableError)) {
			t.Errorf("%s: got %v and %v", name, err, patched)
		}
		v.Release()
		s.Close()
	}
}

var newFixture = flag.String("fixture", "", "write the fixture's sets to this new directory")

// TestEveryFormatOpens holds a promise to users: no directory in testdata may
// ever be changed or removed.
func TestEveryFormatOpens(t *testing.T) {
	if *newFixture != "" {
		s := openLayered(*newFixture)
		must(s.Put(t.Context(), Info{Name: "Fruit", KeyRules: "text/1+fold+trim", Public: true}, FeedOf(keyList("pear", "äpfel", "pear", "fig")), always))
		must(s.Patch(t.Context(), "Fruit", FeedOf(keyList("plum")), keyList("fig"), always))
		put(t, s, "bytes", "", "\x00\n\xff")
		put(t, s, "empty")
		must(0, s.SaveLock("Jobs", lock.Record{Epoch: 2048, Lease: 10 * time.Second}))
		must(0, s.Fence("Fruit", "Jobs", 1<<63+1))
		s.Close()
	}
	fixtures := must(filepath.Glob("testdata/format-*"))
	if len(fixtures) != formatVersion {
		t.Fatalf("format %d needs a fixture; there are %v", formatVersion, fixtures)
	}
	for _, fixture := range fixtures {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS(fixture)); err != nil {
			t.Fatal(err)
		}
		s := must(Open(dir, 1000))
		wantKeys(t, s, "bytes", "", "\x00\n\xff")
		wantKeys(t, s, "empty")
		if r := must(s.LoadLock("Jobs")); r != (lock.Record{Epoch: 2048, Lease: 10 * time.Second}) {
			t.Errorf("%s: the lock's record is %+v", fixture, r)
		}
		wantStale(t, s.Fence("Fruit", "Jobs", 1<<63), 1<<63+1)
		wantKeys(t, s, "Fruit", "pear", "äpfel", "plum")
		info := must(s.Patch(t.Context(), "Fruit", FeedOf(keyList("fig")), keyList("pear"), always))
		if wantKeys(t, s, "Fruit", "äpfel", "plum", "fig"); !info.Public || info.KeyRules != "text/1+fold+trim" || s.Len() != 3 {
			t.Errorf("%s: %+v among %v", fixture, info, s.Len())
		}
		s.Close()
	}
}
