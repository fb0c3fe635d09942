//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/testkit/cable"
)

// A scene is a server, and a directory in which commands leave their traces.
type scene struct {
	*testing.T
	*server
	dir, lock string
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, dir: busyDir(t)}
	s.server = startServer(t, "--data", filepath.Join(s.dir, "data"))
	s.lock = s.url + "/v1/locks/a"
	return s
}

// together runs scenes that mostly wait all at once, which t.Parallel would not on few cores.
func together(t *testing.T, scenes map[string]func(*scene)) {
	var all sync.WaitGroup
	for name, play := range scenes {
		all.Go(func() { t.Run(name, func(t *testing.T) { play(newScene(t)) }) })
	}
	all.Wait()
}

// A job is a `setmeet lock` process.
type job struct {
	*exec.Cmd
	release func() error  // closes its input
	status  func() int    // waits for it
	output  func() string // waits for everything that it has started
}

func (s *scene) start(url, script string, flags ...string) *job {
	cmd := exec.Command("setmeet", slices.Concat([]string{"lock", "--ttl=1m"}, flags, []string{url, "--", "sh", "-c", script})...)
	from, to, err := os.Pipe()
	must(0, err)
	defer to.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, to, to
	j := &job{Cmd: cmd, release: must(cmd.StdinPipe()).Close}
	must(0, cmd.Start())
	j.status = sync.OnceValue(func() int {
		defer time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // the status tells
		return cmd.ProcessState.ExitCode()
	})
	j.output = sync.OnceValue(func() string {
		var out strings.Builder
		must(0, from.SetReadDeadline(time.Now().Add(time.Minute)))
		if _, err := from.WriteTo(&out); err != nil || strings.Contains(out.String(), "DATA RACE") {
			s.Errorf("%q has left a process behind, or has a race: %v\n%s", script, err, &out)
		}
		return out.String()
	})
	s.Cleanup(func() { _ = cmd.Process.Kill(); j.status(); from.Close() })
	return j
}

func (s *scene) want(j *job, status int, output string) {
	s.Helper()
	if j.status() != status || !strings.Contains(j.output(), output) {
		s.Errorf("%q: got %d and %q, want %d and %q", j.Args[2:], j.status(), j.output(), status, output)
	}
}

// pause returns once every thread of a child has stopped, which the signal alone does not promise.
func pause(child *os.Process) {
	must(0, child.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(child.Pid, nil, syscall.WUNTRACED, nil)
	must(0, err)
}

func (s *scene) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(s.dir, name)) // none is empty
	return string(text)
}

// await returns a file's line, once a command has written it.
func (s *scene) await(name string) string {
	s.Helper()
	eventually(s, name, func() bool { return strings.HasSuffix(s.read(name), "\n") })
	return strings.TrimSpace(s.read(name))
}

func (s *scene) number(name string) int { return must(strconv.Atoi(s.await(name))) }

func (s *scene) awaitMembers(n int) {
	s.Helper()
	eventually(s, fmt.Sprint(n, " members"), func() bool { return len(s.members("a")) == n })
}

func (s *server) members(lock string) []json.RawMessage {
	var status struct{ Members []json.RawMessage }
	_ = json.Unmarshal([]byte(s.call("GET /v1/locks/"+lock, "").body), &status) // a refusal has none
	return status.Members
}

const (
	// stubborn has a child and a grandchild, and all three survive SIGTERM.
	stubborn = `trap 'echo >warned' TERM; (trap '' TERM; sleep 100 & echo $! >grandchild; wait) & echo $! >child; echo $$ >command; while :; do wait; done`
	// alone fails if any of those is alive.
	alone = defineRuns + `for pid in $(cat command child grandchild); do ! runs $pid || exit 9; done; echo alone`
	// defineRuns gives a shell the function runs. Unlike kill -0, it does not count a dead
	// process that a busy system has yet to reap. It is first tried on the shell itself.
	defineRuns = `runs() { ps -o stat= -p $1 | grep -q '^ *[^Z ]'; }; runs $$ || exit 8; `
)

func (s *scene) startStubborn(url string, flags ...string) *job {
	j := s.start(url, stubborn, flags...)
	s.await("grandchild")
	s.await("command")
	return j
}

func TestKnownWaysThatLocksFail(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*scene){
		"paused waiter": pausedWaiter, "holder cut off": holderCutOff, "killed": killed, "stopped": stopped, "guard killed": guardKilled,
		"daemon": daemon, "server restart": serverRestart, "server gone": serverGone, "paused writer": pausedWriter,
	})
}

func pausedWaiter(s *scene) {
	first := s.start(s.lock, `echo >first; cat`)
	s.await("first")
	paused := s.start(s.lock, `echo $SETMEET_FENCE >paused; test -e done`, briefTTL)
	eventually(s, "the request", func() bool { return s.metric("setmeet_lock_relayed_total") >= 1 })
	pause(paused.Process)
	relayed := s.metric("setmeet_lock_relayed_total")
	must(0, first.release())
	eventually(s, "the token", func() bool { return s.metric("setmeet_lock_relayed_total") > relayed })

	next := s.start(s.lock, `echo $SETMEET_FENCE >next; cat; echo >done`)
	s.await("next")
	must(0, paused.Process.Signal(syscall.SIGCONT))
	eventually(s, "it join again", func() bool { return s.metric("setmeet_lock_joins_total") >= 4 || s.read("paused") != "" })
	must(0, next.release())
	if s.want(paused, 0, ""); s.number("paused") <= s.number("next") {
		s.Error("the paused waiter entered with the old token")
	}
}

func holderCutOff(s *scene) {
	line := cable.To(s, strings.TrimPrefix(s.url, "http://"))
	holder := s.startStubborn("http://"+line.Address+"/v1/locks/a", briefTTL)
	line.Cut()
	s.want(s.start(s.lock, alone+"; test -e warned"), 0, "alone")
	s.want(holder, 75, "the lease could not be renewed")
}

func killed(s *scene) {
	holder := s.startStubborn(s.lock, briefTTL)
	next := s.start(s.lock, alone)
	s.awaitMembers(2)
	must(0, holder.Process.Kill())
	s.want(next, 0, "alone")
	s.want(holder, -1, "")
}

// Only the guard is left running.
func stopped(s *scene) {
	holder := s.startStubborn(s.lock, briefTTL)
	pause(holder.Process)
	must(0, syscall.Kill(-s.number("command"), syscall.SIGSTOP))
	s.want(s.start(s.lock, alone), 0, "alone")
	must(0, holder.Process.Signal(syscall.SIGCONT))
	s.want(holder, 75, "the lease could not be renewed")
}

func guardKilled(s *scene) {
	holder := s.start(s.lock, `trap 'echo $PPID >guard' USR1; sleep 100 & echo >ready; while :; do wait; done`)
	s.await("ready")
	must(0, holder.Process.Signal(syscall.SIGUSR1))
	must(0, syscall.Kill(s.number("guard"), syscall.SIGKILL))
	s.want(holder, 75, "guard has gone")
}

func daemon(s *scene) {
	first := s.start(s.lock, `sleep 100 >/dev/null 2>&1 & echo $! >daemon; cat; exit 3`, "--ttl=1h")
	defer syscall.Kill(s.number("daemon"), syscall.SIGKILL) //nolint:errcheck // the next command checks that it runs
	next := s.start(s.lock, defineRuns+`runs $(cat daemon)`)
	s.awaitMembers(2)
	must(0, first.release())
	s.want(first, 3, "")
	s.want(next, 0, "")
}

func serverRestart(s *scene) {
	holder := s.start(s.lock, `echo $SETMEET_FENCE >before; `+stubborn, briefTTL)
	s.await("grandchild")
	waiter := s.start(s.lock, `echo $SETMEET_FENCE >after; `+alone, briefTTL)
	s.awaitMembers(2)
	s.kill()
	s.server = startServer(s, "--data", filepath.Join(s.dir, "data"), "--listen", strings.TrimPrefix(s.url, "http://"))
	s.want(holder, 75, "the lease could not be renewed")
	if s.want(waiter, 0, "alone"); s.number("after") <= s.number("before") {
		s.Error("the fence has not risen")
	}
}

func serverGone(s *scene) {
	holder := s.start(s.lock, `echo >inside; cat; exit 4`)
	s.await("inside")
	timed, patient := s.start(s.lock, "", "-w", "5", "-E", "7"), s.start(s.lock, "", briefTTL, "--timeout=3s")
	s.awaitMembers(3)
	s.kill()
	must(0, holder.release())
	s.want(holder, 4, "")
	s.want(timed, 69, "gave up waiting")
	s.want(patient, 69, "")
}

// A writer that escapes the guard is the case for the fence.
func pausedWriter(s *scene) {
	set := s.url + "/v1/sets/known"
	s.want(s.start(s.lock, `echo "--lock $SETMEET_LOCK --fence $SETMEET_FENCE" >old; echo a | setmeet sets put `+set+` -`), 0, "1 key")
	s.want(s.start(s.lock, `printf 'a\nb\n' | setmeet intersect -v - `+set+` | setmeet sets add `+set+` -`), 0, "2 keys")
	for _, write := range []string{"add " + set + " old", "put " + set + " old", "rm " + set} {
		s.want(s.start(s.lock, `setmeet sets `+write+` $(cat old)`), 2, "is stale")
	}
	s.wantElements(s, "known", "a\nb\n")
}

func TestASignalWithTheGrantLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	// The delays span the hand-over, the guard's start and the command's.
	for delay := time.Duration(0); delay < 100*time.Millisecond; delay = 500*time.Microsecond + 2*delay {
		holder := s.start(s.lock, fmt.Sprintf(`echo >%d; cat`, delay))
		s.await(fmt.Sprintf("%d", delay))
		waiter := s.start(s.lock, `sleep 100 & sleep 100`)
		s.awaitMembers(2)
		must(0, holder.release())
		time.Sleep(delay)
		must(0, waiter.Process.Signal(syscall.SIGTERM))
		s.want(waiter, 128+int(syscall.SIGTERM), "")
		s.want(holder, 0, "")
	}
	s.awaitMembers(0)
}

func TestFiftyCommandsEachRunOnce(t *testing.T) {
	t.Parallel()
	s, jobs := newScene(t), make([]*job, 50)
	if testing.Short() {
		jobs = jobs[:10]
	}
	gate := s.start(s.lock, `echo >gate; cat`)
	s.await("gate")
	for i := range jobs {
		jobs[i] = s.start(s.lock, fmt.Sprintf(`mkdir inside && echo $SETMEET_FENCE %d >>log && sleep 0.01 && rmdir inside`, i))
	}
	s.awaitMembers(len(jobs) + 1)
	must(0, gate.release())
	for _, j := range jobs {
		s.want(j, 0, "")
	}
	ran, highest := map[string]bool{}, 0
	for line := range strings.Lines(s.read("log")) {
		text, who, _ := strings.Cut(line, " ")
		fence := must(strconv.Atoi(text))
		if ran[who] || fence <= highest {
			t.Fatalf("a command ran twice, or a fence fell:\n%s", s.read("log"))
		}
		ran[who], highest = true, fence
	}
	if len(ran) != len(jobs) || s.metric("setmeet_lock_expiries_total") != 0 {
		t.Errorf("%d ran, and %v leases ran out", len(ran), s.metric("setmeet_lock_expiries_total"))
	}
}
