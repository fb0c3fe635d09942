package runqueue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/store"
	"github.com/setmeet/setmeet/internal/testkit/natstest"
)

// TestMain lets the test binary stand in for setmeet as a worker.
func TestMain(m *testing.M) {
	if !slices.Equal(os.Args[1:], []string{"bench", "worker"}) {
		os.Exit(m.Run())
	}
	if err := Work(context.Background(), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "setmeet:", err)
		os.Exit(2)
	}
}

var (
	silent  = slog.New(slog.DiscardHandler)
	longRun = bench.Request{Workloads: []bench.Workload{{Mine: 100, Theirs: 100}}, Links: []string{"wan"}, Trials: 1000}
)

// shortRun intersects two stored sets, whose keys are the letters of their names.
func shortRun(mine, theirs string) bench.Request {
	return bench.Request{Workloads: []bench.Workload{{Sets: []string{mine, theirs}}}, Methods: []string{"auto"}, Links: []string{"loopback"}, Trials: 1}
}

// letters takes a set to be private if its name has capitals.
func letters(set string) (keys [][]byte, public bool, err error) {
	if set == "gone" {
		return nil, false, errors.New("the set is gone")
	}
	return bytes.Split([]byte(set), nil), set == strings.ToLower(set), nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A server is a queue, and what it takes to shut it down.
type server struct {
	*Queue
	serving sync.WaitGroup
	cancel  context.CancelFunc
	stop    func()
}

func newServer(t *testing.T, storage Storage, closeStorage func()) *server {
	s := &server{Queue: New(storage, Runner{Program: must(os.Executable()), Keys: letters, Logger: silent}), cancel: func() {}}
	s.stop = sync.OnceFunc(func() {
		s.cancel()
		s.serving.Wait()
		closeStorage()
	})
	t.Cleanup(s.stop)
	return s
}

func (s *server) serve() {
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	s.serving.Go(func() { s.Serve(ctx) })
}

func (s *server) add(request bench.Request) string { return must(s.Add(request, Public)).ID }

// await returns a run's status once it passes the check. It relies on the channel
// from List, with a slow poll for the end of a replica's term.
func (s *server) await(t *testing.T, id string, check func(Status) bool) Status {
	t.Helper()
	deadline := time.After(time.Minute)
	for {
		all, changed, err := s.List()
		for _, status := range all {
			if status.ID == id && check(status) {
				return status
			}
		}
		select {
		case <-changed:
		case <-time.After(time.Second):
		case <-deadline:
			t.Fatalf("waiting for %s: got %+v, %v", id, all, err)
		}
	}
}

func ended(s Status) bool { return !s.Active() }

func underWay(s Status) bool { return s.Status == Running && s.Doing != "" }

func (s *server) wantEnd(t *testing.T, id, status, message string) {
	t.Helper()
	got := s.await(t, id, ended)
	if got.Status != status || !strings.Contains(got.Error, message) || got.Doing != "" {
		t.Fatalf("got %+v, want %s with %q", got, status, message)
	}
}

func connect(t *testing.T, url string) *cluster.Cluster {
	return must(cluster.Connect(t.Context(), cluster.Config{URL: url, Collect: time.Hour}, silent))
}

func startLone(t *testing.T, dir string) *server {
	data := must(store.Open(dir, 1))
	return newServer(t, must(OpenDirectory(data)), func() { _ = data.Close() })
}

func startReplica(t *testing.T, url string) *server {
	c := connect(t, url)
	return newServer(t, InCluster(c), c.Close)
}

// onBoth runs a test on each kind of storage. Each call of start opens the same runs.
func onBoth(t *testing.T, test func(t *testing.T, start func() *server)) {
	t.Run("directory", func(t *testing.T) {
		dir := t.TempDir()
		test(t, func() *server { return startLone(t, dir) })
	})
	t.Run("cluster", func(t *testing.T) {
		url := natstest.Lone(t).URL()
		test(t, func() *server { return startReplica(t, url) })
	})
}

func TestAResultOutlastsARestartUntilItIsRemoved(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() *server) {
		s := start()
		s.serve()
		id := s.add(shortRun("abc", "bcde"))
		s.wantEnd(t, id, Done, "")
		s.stop()

		s = start()
		if got := s.await(t, id, ended); got.Status != Done || got.Progress != 1 {
			t.Errorf("got %+v", got)
		}
		if w := must(s.Result(id)).Workloads[0]; w.Mine != 3 || w.Theirs != 4 || w.Common != 2 {
			t.Errorf("got %+v", w)
		}
		if err := s.Delete(id); err != nil {
			t.Fatal(err)
		}
		if err := s.Delete(id); !errors.Is(err, ErrNotFound) {
			t.Errorf("a second removal gave %v", err)
		}
		s.stop()
		if all, _, err := start().List(); len(all) > 0 || err != nil {
			t.Errorf("got %+v, %v", all, err)
		}
	})
}

func TestARunBecomesPrivateByReadingAPrivateSet(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() *server) {
		s := start()
		s.serve()
		for set, want := range map[string]string{"ab": Public, "AB": Private} {
			if got := s.await(t, s.add(shortRun(set, "bc")), ended); got.Status != Done || got.Access != want {
				t.Errorf("%s: got %+v, want %s", set, got, want)
			}
		}
	})
}

func TestTheQueueGoesOnAfterFailuresAndCancellations(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() *server) {
		s := start()
		running := s.add(longRun)
		waiting := s.add(longRun)
		lacksSet := s.add(shortRun("a", "gone"))
		refused := s.add(bench.Request{Suite: "all"})
		last := s.add(shortRun("a", "b"))
		s.serve()
		s.await(t, running, underWay)
		if err := errors.Join(s.Delete(waiting), s.Delete(running)); err != nil {
			t.Fatal(err)
		}
		s.wantEnd(t, last, Done, "")
		s.wantEnd(t, running, Cancelled, "")
		s.wantEnd(t, waiting, Cancelled, "")
		s.wantEnd(t, lacksSet, Failed, "the set is gone")
		s.wantEnd(t, refused, Failed, "there is no suite")
	})
}

func TestAStopFailsOnlyTheRunUnderWay(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() *server) {
		s := start()
		cutOff := s.add(longRun)
		waiting := s.add(shortRun("a", "b"))
		s.serve()
		s.await(t, cutOff, underWay)
		s.stop()

		s = start()
		s.serve()
		s.wantEnd(t, cutOff, Failed, errCutOff.Error())
		s.wantEnd(t, waiting, Done, "")
	})
}

func TestOnlyWaitingRunsFillTheQueue(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() *server) {
		s := start()
		var ids []string
		for range QueueMax {
			ids = append(ids, s.add(longRun))
		}
		if _, err := s.Add(longRun, Public); !errors.Is(err, ErrQueueFull) {
			t.Fatalf("got %v", err)
		}
		if err := s.Delete(ids[0]); err != nil {
			t.Fatal(err)
		}
		ids = append(ids, s.add(longRun))
		all, _, err := s.List()
		if err != nil || !slices.EqualFunc(all, ids, func(status Status, id string) bool { return status.ID == id }) {
			t.Errorf("got %+v, %v; want the order %v", all, err, ids)
		}
	})
}

func TestAFileThatIsDamagedOrReadsRunningHasFailed(t *testing.T) {
	dir := t.TempDir()
	data := must(store.Open(dir, 1))
	damaged := newStatus(longRun, Public).ID
	crashed := newStatus(longRun, Public).ID
	err := errors.Join(data.SaveRun(damaged, []byte("{")), data.SaveRun(crashed, []byte(`{"status": "running"}`)), data.Close())
	if err != nil {
		t.Fatal(err)
	}
	s := startLone(t, dir)
	s.wantEnd(t, damaged, Failed, "JSON")
	s.wantEnd(t, crashed, Failed, errCutOff.Error())
}

func TestOneReplicaCancelsWhatAnotherRuns(t *testing.T) {
	url := natstest.Lone(t).URL()
	busy := startReplica(t, url)
	idle := startReplica(t, url)
	busy.serve()
	id := idle.add(longRun)
	idle.await(t, id, underWay)
	if err := idle.Delete(id); err != nil {
		t.Fatal(err)
	}
	next := idle.add(shortRun("ab", "bc"))
	idle.wantEnd(t, next, Done, "")
	idle.wantEnd(t, id, Cancelled, "")
	if w := must(idle.Result(next)).Workloads[0]; w.Common != 1 {
		t.Errorf("got %+v", w)
	}
}

func TestImportCopiesResultsAndFailsWaitingRuns(t *testing.T) {
	dir := t.TempDir()
	lone := startLone(t, dir)
	lone.serve()
	done := lone.add(shortRun("ab", "bc"))
	lone.wantEnd(t, done, Done, "")
	lone.stop()
	lone = startLone(t, dir)
	waiting := lone.add(longRun)
	want := must(lone.Result(done)).JSON()
	lone.stop()

	data := must(store.Open(dir, 1))
	defer data.Close()
	url := natstest.Lone(t).URL()
	c := connect(t, url)
	replica := newServer(t, InCluster(c), c.Close)
	for range 2 {
		if count, err := Import(t.Context(), data, c); count != 2 || err != nil {
			t.Fatalf("got %d, %v", count, err)
		}
	}
	replica.wantEnd(t, waiting, Failed, "still waiting")
	if got := must(replica.Result(done)).JSON(); !bytes.Equal(got, want) {
		t.Errorf("got %s, want %s", got, want)
	}

	if err := errors.Join(replica.Delete(done), replica.Delete(waiting)); err != nil {
		t.Fatal(err)
	}
	// The command connects anew, and so knows only what NATS has kept.
	again := connect(t, url)
	defer again.Close()
	if count, err := Import(t.Context(), data, again); count != 0 || err != nil {
		t.Errorf("an import after the removals gave %d, %v", count, err)
	}
	if all, _, err := replica.List(); len(all) > 0 || err != nil {
		t.Errorf("deleted runs have come back: %+v, %v", all, err)
	}
}

func TestAnImportThatWasCutOffIsCompletedByTheNext(t *testing.T) {
	dir := t.TempDir()
	lone := startLone(t, dir)
	run := must(bench.Published())
	status := must(lone.Keep(t.Context(), run, Public))
	lone.stop()
	data := must(store.Open(dir, 1))
	defer data.Close()
	c := connect(t, natstest.Lone(t).URL())
	replica := newServer(t, InCluster(c), c.Close)

	// This directory lacks the run's file, so the copy ends before the result is uploaded.
	lacking := startLone(t, t.TempDir())
	if err := (shared{c}).copyRun(t.Context(), lacking.storage, status); err == nil {
		t.Fatal("the copy was not cut off")
	}
	replica.wantEnd(t, status.ID, Failed, "`setmeet import` again")
	must(Import(t.Context(), data, c))
	replica.wantEnd(t, status.ID, Done, "")
	if !bytes.Equal(must(replica.Result(status.ID)).JSON(), run.JSON()) {
		t.Error("the result has changed")
	}
}

func TestCancelNeverRemoves(t *testing.T) {
	onBoth(t, func(t *testing.T, start func() *server) {
		s := start()
		id := s.add(longRun)
		if got, err := s.Cancel(id); got.Status != Cancelled || err != nil {
			t.Errorf("got %+v, %v", got, err)
		}
		if got, err := s.Cancel(id); got.Status != Cancelled || !errors.Is(err, ErrEnded) {
			t.Errorf("a second call gave %+v, %v", got, err)
		}
		if _, err := s.Cancel("absent"); !errors.Is(err, ErrNotFound) {
			t.Errorf("got %v", err)
		}
		s.stop()
		start().wantEnd(t, id, Cancelled, "")
	})
}
