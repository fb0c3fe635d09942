package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/internal/cli/lockexec"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/lock/lockclient"
	"github.com/setmeet/setmeet/internal/server/store"
	"github.com/setmeet/setmeet/internal/transport"
)

const lockHelp = `Run a command while holding a lock, as flock(1) does on one machine.
URL is http(s)://HOST/v1/locks/NAME.

The command gets SETMEET_LOCK, the lock's name, and SETMEET_FENCE, a number that rises
with every grant; setmeet sets passes them on. If the lease cannot be renewed, the
command and its children get SIGTERM and then SIGKILL before anyone else can enter.

The status is the command's, or else
    1  the lock was taken, under -n or -w; see -E
    2  a mistake in this command line
   69  the server cannot be reached, or refuses
   75  the lock was lost, and the command stopped
  126  the command cannot be run
  127  the command was not found`

const lockExamples = `  setmeet lock http://127.0.0.1:8080/v1/locks/migrate -- ./migrate.sh
  setmeet lock -n -E 0 --hold 30s http://127.0.0.1:8080/v1/locks/nightly -- ./report.sh`

const statusUnavailable exitStatus = 69

// answerMax is how long a try waits. The answer takes a few messages, unless a member
// has gone silent, which may well be the holder.
const answerMax = 2 * time.Second

// reachMax is how long the server has to answer, however short the wait.
const reachMax = 4 * time.Second

// A lockCall is one run of `setmeet lock`.
type lockCall struct {
	config   lockclient.Config
	try      bool
	wait     seconds
	conflict statusFlag
	hold     time.Duration

	signals chan os.Signal
	opens   time.Time // as last announced
}

func lockCommand() *cobra.Command {
	l := &lockCall{config: lockclient.Config{HTTP: transport.HTTPClient, TTL: lockclient.DefaultTTL}, wait: -1, conflict: 1, signals: make(chan os.Signal, 16)}
	l.config.Limits.Silence, l.config.Restarted = transport.DefaultLimits.Silence, l.announceRestart
	cmd := &cobra.Command{
		Use: "lock [flags] URL -- COMMAND...", Short: "Run a command while holding a lock", Long: lockHelp, Example: lockExamples,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case cmd.ArgsLenAtDash() != 1 || len(args) < 2:
				return usageError(cmd, errors.New("want a lock's URL, then --, then the command"))
			case l.try && l.wait > 0:
				return errors.New("-n does not wait, so it takes no -w")
			case l.config.TTL < 100*time.Millisecond || l.config.TTL > 24*time.Hour:
				return errors.New("--ttl must be from 100ms to 24h")
			}
			if l.config.URL, err = parseLockURL(args[0]); err != nil {
				return err
			}
			if err := fromEnvironment(cmd.Flags(), "token"); err != nil {
				return err
			}
			if err := transport.CheckToken(l.config.Token); err != nil {
				return err
			}
			return l.run(cmd.Context(), args[1:])
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVarP(&l.try, "nonblock", "n", false, "fail at once if the lock is taken")
	flags.VarP(&l.wait, "wait", "w", "fail if the lock is still taken after this many `SECONDS`")
	flags.VarP(&l.conflict, "conflict-exit-code", "E", "the status `N` for those two")
	flags.Var((*timeLimit)(&l.config.TTL), "ttl", "the lease: how long the others wait for a holder that has died")
	flags.Var((*timeLimit)(&l.hold), "hold", "keep the lock at least this long, even if the command ends sooner")
	tokenFlag(flags, &l.config.Token)
	timeoutFlag(flags, &l.config.Limits.Silence)
	return cmd
}

func parseLockURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" || u.Fragment != "" || !strings.Contains(u.Path, "/v1/locks/") {
		return nil, errors.New("a lock's URL looks like http://HOST:PORT/v1/locks/NAME")
	}
	return u, store.CheckLockName(u.Path[strings.LastIndex(u.Path, "/v1/locks/")+len("/v1/locks/"):])
}

func (l *lockCall) run(ctx context.Context, args []string) error {
	// Now, and not after an hour in the queue. As in a shell, PATH may hold ".".
	program, err := exec.LookPath(args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		notify("%q: %v", args[0], input.Cause(errors.Unwrap(err)))
		return exitStatus(lockexec.FailureStatus(err))
	}
	peer, err := lockclient.New(l.config)
	if err != nil {
		return err
	}
	lockexec.Notify(l.signals)
	outcome := l.runLocked(ctx, peer, program, args)
	_ = peer.Close() // the outcome has told of a lost lease
	outcome.PassOn()
	return exitStatus(outcome.Status)
}

func (l *lockCall) runLocked(ctx context.Context, peer *lockclient.Peer, program string, args []string) lockexec.Outcome {
	held, fence, failure := l.acquire(ctx, peer)
	if held == nil {
		return failure
	}
	holding := time.After(l.hold)
	outcome, err := lockexec.Run(lockexec.Command{
		Path: program, Args: args, Remaining: peer.Remaining, Notice: peer.Notice(), Signals: l.signals,
		Env: append(os.Environ(), "SETMEET_LOCK="+path.Base(l.config.URL.Path), fmt.Sprint("SETMEET_FENCE=", fence)),
	})
	switch {
	case err != nil:
		notify("%v", err)
		return outcome
	case outcome.Lapsed:
		notify("%s: the lease could not be renewed, so the command was stopped", l.config.URL.Redacted())
		return lockexec.Outcome{Status: lockexec.LapsedStatus}
	}
	for over := outcome.Interrupted; !over; {
		select {
		case <-holding:
			over = true
		case <-held.Done():
			over = true
		case s := <-l.signals:
			if over = lockexec.AsksToEnd(s); s == os.Interrupt {
				return endedBy(s)
			}
		}
	}
	return outcome
}

func endedBy(s os.Signal) lockexec.Outcome {
	return lockexec.Outcome{Status: 128 + int(s.(syscall.Signal)), Signaled: true, Interrupted: true}
}

// acquire returns no context if it fails. A signal that it takes ends the wait, even
// if the grant comes with it; any later one is the command's.
func (l *lockCall) acquire(ctx context.Context, peer *lockclient.Peer) (held context.Context, fence uint64, failure lockexec.Outcome) {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		held, fence, err = l.ask(ctx, peer)
	}()
	select {
	case s := <-l.signals:
		interrupt()
		<-done
		return nil, 0, endedBy(s)
	case <-done:
	}
	switch {
	case err == nil:
		return held, fence, failure
	case isTaken(err):
		return nil, 0, lockexec.Outcome{Status: int(l.conflict)}
	}
	notify("%s: %v", l.config.URL.Redacted(), err)
	return nil, 0, lockexec.Outcome{Status: int(statusUnavailable)}
}

func (l *lockCall) ask(ctx context.Context, peer *lockclient.Peer) (context.Context, uint64, error) {
	if !l.try && l.wait < 0 {
		if err := peer.Join(ctx); err != nil {
			return nil, 0, err
		}
		return peer.Lock(ctx)
	}
	wait := time.Duration(l.wait)
	waiting, stop := context.WithTimeoutCause(ctx, wait, errWaited)
	defer stop()
	if err := within(ctx, max(wait, reachMax), peer.Join); err != nil {
		return nil, 0, err
	}
	// However short the wait, a free lock is taken. A refusal keeps the place in the queue.
	if end, _ := waiting.Deadline(); time.Until(end) < answerMax {
		trying, stop := context.WithTimeoutCause(ctx, answerMax, errWaited)
		defer stop()
		if held, fence, err := peer.TryLock(trying); !isTaken(err) || errors.Is(err, lockclient.ErrBusy) && waiting.Err() != nil {
			return held, fence, err
		}
	}
	held, fence, err := peer.Lock(waiting)
	// Until it answers, a server that has gone silent looks like a lock that is taken.
	if isTaken(err) {
		err = cmp.Or(within(ctx, reachMax, peer.Confirm), err)
	}
	return held, fence, err
}

func within(ctx context.Context, limit time.Duration, reach func(context.Context) error) error {
	ctx, stop := context.WithTimeoutCause(ctx, limit, errWaited)
	defer stop()
	return reach(ctx)
}

// announceRestart speaks once for each restart, and under -n too: the lock may be
// shut for hours with no one inside.
func (l *lockCall) announceRestart(opensIn time.Duration) {
	if opens := time.Now().Add(opensIn); opens.Sub(l.opens) > time.Second {
		l.opens = opens
		notify("%s: the server has restarted; the lock opens in %v, when any earlier lease has run out",
			l.config.URL.Redacted(), (opensIn + time.Second - 1).Truncate(time.Second))
	}
}

var errWaited = errors.New("gave up waiting")

func isTaken(err error) bool {
	return errors.Is(err, lockclient.ErrBusy) || err == errWaited //nolint:errorlint // wrapped, it ended the wait for a server that has gone
}

// seconds is flock's form of a time, or negative for none. It also takes a unit.
type seconds time.Duration

func (*seconds) Type() string { return "seconds" }

func (s *seconds) String() string {
	if *s < 0 {
		return ""
	}
	return time.Duration(*s).String()
}

func (s *seconds) Set(text string) error {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 {
		*s = seconds(math.Min(n, 1e9) * 1e9)
	} else if (*timeLimit)(s).Set(text) != nil {
		return errors.New("want a number of seconds, such as 30 or 0.5")
	}
	return nil
}

// A statusFlag is an exit status.
type statusFlag uint8

func (*statusFlag) Type() string     { return "status" }
func (s *statusFlag) String() string { return strconv.Itoa(int(*s)) }

func (s *statusFlag) Set(text string) error {
	n, err := strconv.ParseUint(text, 10, 8)
	if err != nil {
		return errors.New("want a status from 0 to 255")
	}
	*s = statusFlag(n)
	return nil
}

func guardCommand() *cobra.Command {
	return &cobra.Command{
		Use: "guard PIPES PATH NAME [ARG...]", Short: "Watch over the command of `setmeet lock`", Hidden: true,
		DisableFlagParsing: true, Args: cobra.MinimumNArgs(3),
		RunE: func(_ *cobra.Command, args []string) error { return lockexec.Serve(args[0], args[1], args[2:]) },
	}
}
