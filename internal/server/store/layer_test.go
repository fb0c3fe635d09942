package store

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"
)

// openLayered opens a Store in which even a small set gets layers.
func openLayered(dir string) *Store {
	s := must(Open(dir, 1e6))
	s.smallBaseMax = 0
	return s
}

// patch changes the set named a.
func patch(t *testing.T, s *Store, add, remove []string) Info {
	t.Helper()
	info, err := s.Patch(t.Context(), "a", FeedOf(keyList(add...)), keyList(remove...), always)
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func TestLayersAgainstAList(t *testing.T) {
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 0))
		dir := t.TempDir()
		s := openLayered(dir)
		want := numbered(0, 12_000)
		put(t, s, "a", append(numbered(0, 12_000), numbered(0, 100*int(seed))...)...)
		// Few keys are in play, so that they come and go many times.
		some := func() (keys []string) {
			for range []int{0, 1, 3, 30, 700}[random.IntN(5)] {
				keys = append(keys, strconv.Itoa(11_000+random.IntN(2500)))
			}
			return keys
		}
		layersMax, settled := 0, 0
		for range 50 {
			add := some()
			remove := slices.DeleteFunc(some(), func(key string) bool { return slices.Contains(add, key) })
			patch(t, s, add, remove)
			gone := map[string]bool{}
			for _, key := range remove {
				gone[key] = true
			}
			want = distinct(slices.DeleteFunc(append(want, add...), func(key string) bool { return gone[key] }))
			layersMax = max(layersMax, len(s.peek("a").Layers))
			if s.peek("a").isSettled() {
				settled++
			}
			if random.IntN(10) == 0 {
				s.Close()
				s = openLayered(dir)
			}
			wantKeys(t, s, "a", want...)
		}
		if layersMax < 2 || settled == 0 {
			t.Errorf("seed %d: at most %d layers, and settled %d times", seed, layersMax, settled)
		}
		if err := s.Delete(t.Context(), "a", always); err != nil || len(files(dir)) > 0 {
			t.Errorf("seed %d: after Delete, %v and the files %v", seed, err, files(dir))
		}
		s.Close()
	}
}

func TestASmallChangeWritesLittle(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, 1e6))
	defer s.Close()
	put(t, s, "a", numbered(0, 100_000)...)
	for i := range 20 {
		before := files(dir)
		patch(t, s, numbered(-i-1, -i), numbered(i, i+1))
		var written int64
		for _, path := range files(dir) {
			if !slices.Contains(before, path) {
				written += must(os.Stat(path)).Size()
			}
		}
		if written > 1000 || len(files(dir)) > 5 {
			t.Fatalf("change %d wrote %d bytes, and left %v", i, written, files(dir))
		}
	}
}

func TestAQuietSetSettlesAndKeepsItsTag(t *testing.T) {
	dir := t.TempDir()
	s := openLayered(dir)
	defer s.Close()
	put(t, s, "a", append(numbered(0, 100), "secret")...)
	info := patch(t, s, []string{"new"}, []string{"secret"})
	must(0, s.settleQuiet(t.Context(), time.Now().Add(-quietPeriod)))
	if s.peek("a").isSettled() {
		t.Error("a set that has just changed has settled")
	}
	must(0, s.settleQuiet(t.Context(), time.Now().Add(time.Second)))
	if v := s.peek("a"); !v.isSettled() || v.Tag != info.Tag || !v.Modified.Equal(info.Modified) {
		t.Errorf("%+v became %+v", info, v.record)
	}
	wantKeys(t, s, "a", append(numbered(0, 100), "new")...)
	for _, path := range files(dir) {
		if bytes.Contains(must(os.ReadFile(path)), []byte("secret")) {
			t.Errorf("%s still has the key that was removed", path)
		}
	}
}

func TestMergedIDsThatDoNotFitGoToTheDisk(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, 150))
	s.smallBaseMax = 0
	defer s.Close()
	put(t, s, "a", numbered(0, 100)...)
	var held []*Version
	for i := 100; i < 103; i++ {
		patch(t, s, numbered(i, i+1), nil)
		held = append(held, must(s.Get("a")))
	}
	for i, v := range held {
		got, err := read(v)
		if err != nil || !slices.Equal(got, numbered(0, 101+i)) || (v.merged.set != nil) != (i == 0) {
			t.Errorf("version %d: %d keys, %v, and on the heap: %v", i, len(got), err, v.merged.set != nil)
		}
	}
	for _, v := range held {
		v.Release()
	}
	if err := s.Delete(t.Context(), "a", always); err != nil || len(files(dir)) > 0 || !s.mergedHeap.TryAcquire(150) {
		t.Errorf("after Delete, %v and the files %v", err, files(dir))
	}
}
