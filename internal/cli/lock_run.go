package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/setmeet/setmeet/internal/cli/lockexec"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/lock/lockclient"
)

// statusUnavailable is EX_UNAVAILABLE, for a server that cannot be reached or refuses.
const statusUnavailable exitStatus = 69

// answerMax is how long a try waits. The answer takes a few messages, unless a member
// has gone silent, which may well be the holder.
const answerMax = 2 * time.Second

// reachMax is how long the server has to answer, however short the wait.
const reachMax = 4 * time.Second

var errWaited = errors.New("gave up waiting")

// A lockRun is one run of `setmeet lock`.
type lockRun struct {
	config         lockclient.Config
	nonblock       bool
	wait           waitFlag
	conflictStatus statusFlag
	hold           time.Duration
	script         string
	viaShell       bool // viaShell is set if -c has given the script.

	signals        chan os.Signal
	announcedOpens time.Time // announcedOpens is when the user was last told that the lock would open.
}

// A lockGrant is the lock, once it is held.
type lockGrant struct {
	held  context.Context // held ends when the lease cannot be renewed.
	fence uint64
}

func (l *lockRun) run(ctx context.Context, args []string) error {
	// A missing program is reported now, and not after an hour in the queue. As in a
	// shell, PATH may hold ".".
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
	outcome := l.lockAndRun(ctx, peer, program, args)
	_ = peer.Close() // Its only error is a lost lease, which the outcome has told of.
	outcome.PassOn()
	return exitStatus(outcome.Status)
}

func (l *lockRun) lockAndRun(ctx context.Context, peer *lockclient.Peer, program string, args []string) lockexec.Outcome {
	grant, interrupt, err := l.acquireUntilSignal(ctx, peer)
	switch {
	case interrupt != nil:
		return lockexec.InterruptedBy(interrupt)
	case errors.Is(err, lockclient.ErrHeldUp):
		// Without a word, a cron job would seem to have run on another host.
		notify("%s: %v; it opens when that member's lease runs out, or on a DELETE of this URL", l.config.URL.Redacted(), err)
		return lockexec.Outcome{Status: int(l.conflictStatus)}
	case isTaken(err):
		return lockexec.Outcome{Status: int(l.conflictStatus)}
	case err != nil:
		notify("%s: %v", l.config.URL.Redacted(), err)
		return lockexec.Outcome{Status: int(statusUnavailable)}
	}

	holdEnds := time.After(l.hold)
	outcome, err := lockexec.Run(lockexec.Command{
		Path:      program,
		Args:      args,
		ViaShell:  l.viaShell,
		Env:       append(os.Environ(), grantEnvironment(l.config.URL, peer.Origin(), grant.fence)...),
		Remaining: peer.Remaining,
		Notice:    peer.Notice(),
		Lost:      grant.held.Done(),
		Signals:   l.signals,
	})
	switch {
	case err != nil:
		notify("%v", err)
		return outcome
	case outcome.Lapsed && errors.Is(context.Cause(grant.held), lockclient.ErrRevoked):
		notify("%s: the server has ended every membership, so the command was stopped", l.config.URL.Redacted())
		return lockexec.Outcome{Status: lockexec.LapsedStatus}
	case outcome.Lapsed:
		notify("%s: the lease could not be renewed, so the command was stopped", l.config.URL.Redacted())
		return lockexec.Outcome{Status: lockexec.LapsedStatus}
	case outcome.Interrupted:
		return outcome
	}

	// The command has ended by itself, and --hold may keep the lock for longer.
	for {
		select {
		case <-holdEnds:
			return outcome
		case <-grant.held.Done():
			return outcome
		case s := <-l.signals:
			if s == os.Interrupt {
				return lockexec.InterruptedBy(s)
			}
			if lockexec.AsksToEnd(s) {
				return outcome
			}
		}
	}
}

// acquireUntilSignal returns a grant, the signal that ended the wait, or an error. A
// signal that it takes ends the wait even if the grant comes with it. Any later one is the command's.
func (l *lockRun) acquireUntilSignal(ctx context.Context, peer *lockclient.Peer) (lockGrant, os.Signal, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var grant lockGrant
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		if l.nonblock || l.wait != noWaitLimit {
			grant, err = acquireWithin(ctx, peer, time.Duration(l.wait))
		} else {
			grant, err = acquireWithoutLimit(ctx, peer)
		}
	}()
	select {
	case s := <-l.signals:
		cancel()
		<-done
		return lockGrant{}, s, nil
	case <-done:
		return grant, nil, err
	}
}

func acquireWithoutLimit(ctx context.Context, peer *lockclient.Peer) (lockGrant, error) {
	if err := peer.Join(ctx); err != nil {
		return lockGrant{}, err
	}
	held, fence, err := peer.Lock(ctx)
	return lockGrant{held, fence}, err
}

// acquireWithin takes a free lock however short the wait, and never mistakes a server
// that has gone for a lock that is taken.
func acquireWithin(ctx context.Context, peer *lockclient.Peer, wait time.Duration) (lockGrant, error) {
	waiting, stopWaiting := context.WithTimeoutCause(ctx, wait, errWaited)
	defer stopWaiting()
	joining, stopJoining := context.WithTimeoutCause(ctx, max(wait, reachMax), errWaited)
	defer stopJoining()
	if err := peer.Join(joining); err != nil {
		return lockGrant{}, err
	}

	// The wait may be too short for the token to arrive, so a try comes first. Its
	// refusal keeps the place in the queue.
	waitEnds, _ := waiting.Deadline()
	if time.Until(waitEnds) < answerMax {
		trying, stopTrying := context.WithTimeoutCause(ctx, answerMax, errWaited)
		defer stopTrying()
		held, fence, err := peer.TryLock(trying)
		refusedForGood := errors.Is(err, lockclient.ErrBusy) && waiting.Err() != nil
		if !isTaken(err) || refusedForGood {
			return lockGrant{held, fence}, err
		}
	}

	held, fence, err := peer.Lock(waiting)
	if !errors.Is(err, errWaited) {
		return lockGrant{held, fence}, err
	}

	// Until it answers, a server that has gone silent looks like a lock that is taken. And one
	// that is well looks silent, if the wait ran out while the member was joining again.
	confirming, stopConfirming := context.WithTimeoutCause(ctx, reachMax, errWaited)
	defer stopConfirming()
	if err := peer.Confirm(confirming); err != nil {
		return lockGrant{}, err
	}
	return lockGrant{}, errWaited
}

// isTaken reports whether an error means that another member has the lock.
func isTaken(err error) bool {
	waitRanOut := err == errWaited //nolint:errorlint // When it is wrapped, it ended the wait for a server that has gone.
	return waitRanOut || errors.Is(err, lockclient.ErrBusy)
}

// announceRestart speaks once for each restart, and under -n too: the lock may be
// shut for hours with no one inside.
func (l *lockRun) announceRestart(opensIn time.Duration) {
	opens := time.Now().Add(opensIn)
	if opens.Sub(l.announcedOpens) <= time.Second {
		return
	}
	l.announcedOpens = opens
	roundedUp := (opensIn + time.Second - 1).Truncate(time.Second)
	notify("%s: the server has restarted; the lock opens in %v, when any earlier lease has run out", l.config.URL.Redacted(), roundedUp)
}
