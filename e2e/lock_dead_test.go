//go:build unix

package e2e

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/testkit/cable"
	"github.com/setmeet/setmeet/internal/testkit/natstest"
)

// togetherOnBothStores is together, on a server that is alone and on a cluster. A scene's own server has
// charge of the lock, and other is the URL of a second way in: in a cluster, another replica.
func togetherOnBothStores(t *testing.T, scenes map[string]func(s *scene, other string)) {
	var all sync.WaitGroup
	for name, play := range scenes {
		all.Go(func() {
			t.Run(name+"/alone", func(t *testing.T) {
				s := newScene(t)
				play(s, strings.Replace(s.url, "127.0.0.1", "localhost", 1))
			})
		})
		all.Go(func() {
			t.Run(name+"/cluster", func(t *testing.T) {
				nats := natstest.Lone(t).URL()
				s := &scene{T: t, dir: busyDir(t), server: startServer(t, "--nats", nats)}
				s.lock = s.url + "/v1/locks/a"
				play(s, startServer(t, "--nats", nats).url)
			})
		})
	}
	all.Wait()
}

// Every lease here is an hour's, so no scene can end by waiting for one.
func TestALocksDeadMembers(t *testing.T) {
	t.Parallel()
	togetherOnBothStores(t, map[string]func(*scene, string){
		"killed waiter": killedWaiter, "paused waiter": pausedWaiterIsLeftOut, "killed holder": killedHolder, "living holder": revokedHolder,
	})
}

// queueBehind starts a holder, and a waiter whose request has reached it.
func (s *scene) queueBehind(other, script string) (holder, waiter *job) {
	holder = s.start(s.lock, `echo $SETMEET_FENCE >first; cat`, "--ttl=1h")
	s.await("first")
	waiter = s.start(other+"/v1/locks/a", script, "--ttl=1h")
	eventually(s, "the request", func() bool { return s.metric("setmeet_lock_relayed_total") == 1 })
	return holder, waiter
}

func (s *scene) awaitReset() {
	s.Helper()
	eventually(s, "a reset", func() bool { return s.metric("setmeet_lock_resets_total") > 0 })
}

func killedWaiter(s *scene, other string) {
	holder, waiter := s.queueBehind(other, "")
	must(0, waiter.Process.Kill())
	s.awaitReset()
	s.want(s.start(s.lock, "", "-n", "-E", "7"), 7, "")
	must(0, holder.release())
	s.want(holder, 0, "")
	eventually(s, "the lock open", func() bool { return strings.Contains(s.call("GET /v1/locks/a", "").body, `"open"`) })
	s.want(s.start(other+"/v1/locks/a", "echo ran", "-n", "-E", "0"), 0, "ran")
	s.awaitMembers(1) // The dead one still has its lease.
}

// A paused waiter's link stays whole, so it is a try that has it left out.
func pausedWaiterIsLeftOut(s *scene, other string) {
	holder, paused := s.queueBehind(other, `test -e done && echo after`)
	pause(paused.Process)
	s.want(s.start(s.lock, "", "-n", "-E", "7"), 7, "")
	must(0, holder.release())
	next := s.start(s.lock, `echo >next; cat; echo >done`)
	s.await("next")

	relayed := s.metric("setmeet_lock_relayed_total")
	must(0, paused.Process.Signal(syscall.SIGCONT))
	eventually(s, "it ask again", func() bool { return s.metric("setmeet_lock_relayed_total") > relayed })
	must(0, next.release())
	s.want(paused, 0, "after")
}

func killedHolder(s *scene, other string) {
	elsewhere := must(client.New(other, client.Options{}))
	if err := elsewhere.RevokeLock(s.Context(), "a"); !errors.Is(err, client.ErrNotFound) {
		s.Errorf("a lock that no one has joined gave %v", err)
	}
	holder, waiter := s.queueBehind(other, `echo $SETMEET_FENCE >second`)
	must(0, holder.Process.Kill())
	s.awaitReset()
	s.want(s.start(s.lock, "", "-n", "-E", "7"), 7, "a member that may hold it does not answer")
	status := must(elsewhere.DescribeLock(s.Context(), "a"))
	if status.State != "resetting" || status.Members[0].Connected || s.read("second") != "" {
		s.Errorf("the lock did not wait for its holder: %+v", status)
	}

	must(0, elsewhere.RevokeLock(s.Context(), "a"))
	s.want(waiter, 0, "")
	if s.number("second") <= s.number("first") {
		s.Error("the fence has not risen")
	}
}

func revokedHolder(s *scene, other string) {
	holder := s.startStubborn(other+"/v1/locks/a", "--ttl=1h")
	s.call("DELETE /v1/locks/a", "").want(s, 204, "")
	s.want(holder, 75, "the server has ended every membership")
	s.want(s.start(s.lock, alone), 0, "alone")

	mutex := must(must(client.New(s.url, client.Options{})).Mutex("a", client.MutexOptions{TTL: time.Hour}))
	defer mutex.Close()
	held, _, err := mutex.Lock(s.Context())
	must(0, err)
	s.call("DELETE /v1/locks/a", "").want(s, 204, "")
	eventually(s, "the holder hear", func() bool { return held.Err() != nil })
	if err := mutex.Unlock(); !errors.Is(err, client.ErrLockLost) || !errors.Is(context.Cause(held), client.ErrLockLost) {
		s.Errorf("got %v and %v", context.Cause(held), err)
	}
}

func TestALocksLastResorts(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*scene){"revoked after a restart": revokedAfterRestart, "guard stopped": guardStopped})
}

func revokedAfterRestart(s *scene) {
	s.start(s.lock, `echo $SETMEET_FENCE >before; cat`, "--ttl=1h")
	s.await("before")
	s.kill()
	s.server = startServer(s, "--data", filepath.Join(s.dir, "data"))
	s.lock = s.url + "/v1/locks/a"
	_, hear := s.startHeard(`echo $SETMEET_FENCE >after`)
	hear("the server has restarted")
	s.call("DELETE /v1/locks/a", "").want(s, 204, "")
	if s.number("after") <= s.number("before") {
		s.Error("the fence has not risen")
	}
}

func guardStopped(s *scene) {
	line := cable.To(s, strings.TrimPrefix(s.url, "http://"))
	holder := s.start("http://"+line.Address+"/v1/locks/a", `echo $PPID >guard; `+stubborn, briefTTL)
	s.await("grandchild")
	s.await("command")
	must(0, syscall.Kill(s.number("guard"), syscall.SIGSTOP))
	line.Cut()
	s.want(s.start(s.lock, alone), 0, "alone")
	s.want(holder, 75, "the lease could not be renewed")
}
