package cli

import (
	"errors"
	"math"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/internal/cli/lockexec"
	"github.com/setmeet/setmeet/internal/lock"
	"github.com/setmeet/setmeet/internal/lock/lockclient"
	"github.com/setmeet/setmeet/internal/server/store"
	"github.com/setmeet/setmeet/internal/transport"
)

const lockHelp = `Run a command while holding a lock, as flock(1) does on one machine.
URL names the lock on a setmeet server: http(s)://HOST/v1/locks/NAME. A lock needs no creating.

The lock is held on a lease, which is renewed while the command runs. If that fails, the
command and its children get SIGTERM and then SIGKILL before anyone else can enter.

The command gets the lock's name in SETMEET_LOCK, and in SETMEET_FENCE a number that rises
with every grant. "setmeet sets" sends them with its writes to the lock's own server or
cluster, which can then refuse a late write from an earlier holder. It knows that server by
SETMEET_LOCK_URL and SETMEET_LOCK_ORIGIN.

If a holder dies, the others wait for its lease. An HTTP DELETE of the URL ends that wait,
at the risk of two holders if the first is still alive.

The exit status is the command's, or else one of these:
    1  the lock was taken, under -n or -w; see -E
    2  a mistake in this command line
   69  the server cannot be reached, or refuses
   75  the lock was lost, and the command stopped
  126  the command cannot be run
  127  the command was not found`

const lockExamples = `  setmeet lock http://127.0.0.1:8080/v1/locks/migrate -- ./migrate.sh
  setmeet lock -n -E 0 --hold 30s http://127.0.0.1:8080/v1/locks/nightly -- ./report.sh
  setmeet lock http://127.0.0.1:8080/v1/locks/backup -c 'pg_dump shop | gzip >shop.sql.gz'`

// shortestCommandTTL is the shortest lease for a command, which needs time to be stopped.
const shortestCommandTTL = 100 * time.Millisecond

func lockCommand() *cobra.Command {
	l := &lockRun{wait: noWaitLimit, conflictStatus: 1, signals: make(chan os.Signal, 16)}
	l.config = lockclient.Config{
		HTTP:      transport.HTTPClient,
		Limits:    transport.Limits{Silence: transport.DefaultLimits.Silence},
		TTL:       lockclient.DefaultTTL,
		Restarted: l.announceRestart,
	}
	cmd := &cobra.Command{
		Use:     "lock [flags] URL {-- COMMAND... | -c SCRIPT}",
		Short:   "Run a command while holding a lock",
		Long:    lockHelp,
		Example: lockExamples,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := l.readArguments(cmd, args); err != nil {
				return err
			}
			if l.viaShell {
				return l.run(cmd.Context(), lockexec.ShellArgs(l.script))
			}
			return l.run(cmd.Context(), args[1:])
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&l.script, "command", "c", "", "run this `SCRIPT` with $SHELL -c, in place of a command after --")
	flags.BoolVarP(&l.nonblock, "nonblock", "n", false, "fail at once if the lock is taken")
	flags.VarP(&l.wait, "wait", "w", "fail if the lock is still taken after this many `SECONDS`")
	flags.VarP(&l.conflictStatus, "conflict-exit-code", "E", "exit with the status `N` when -n or -w finds the lock taken")
	flags.Var((*timeLimit)(&l.config.TTL), "ttl", "the length of the lease, which is how long the others wait for a holder that has died")
	flags.Var((*timeLimit)(&l.hold), "hold", "keep the lock at least this long, even if the command ends sooner")
	tokenFlag(flags, &l.config.Token)
	flags.Var((*timeLimit)(&l.config.Limits.Silence), "timeout", "while waiting, give up on a server that has been gone for this long; 0 never does")
	return cmd
}

// readArguments checks the command line, and completes the configuration from it.
func (l *lockRun) readArguments(cmd *cobra.Command, args []string) error {
	l.viaShell = cmd.Flags().Changed("command")
	switch {
	case l.viaShell && len(args) != 1:
		return usageError(cmd, errors.New("with -c, want only a lock's URL; quote the script as one argument"))
	case !l.viaShell && (cmd.ArgsLenAtDash() != 1 || len(args) < 2):
		return usageError(cmd, errors.New("want a lock's URL, then --, then the command"))
	case l.nonblock && l.wait > 0:
		return errors.New("-n does not wait, so it takes no -w")
	case l.config.TTL < shortestCommandTTL || l.config.TTL > lock.MaxTTL:
		return errors.New("--ttl must be from 100ms to 24h")
	}
	lockURL, err := parseLockURL(args[0])
	if err != nil {
		return err
	}
	l.config.URL = lockURL
	if err := fromEnvironment(cmd.Flags(), "token"); err != nil {
		return err
	}
	return transport.CheckToken(l.config.Token)
}

// parseLockURL allows any path before the route, since the service may be mounted under a prefix.
func parseLockURL(text string) (*url.URL, error) {
	const route = "/v1/locks/"
	malformed := errors.New("a lock's URL looks like http://HOST:PORT/v1/locks/NAME")
	u, err := url.Parse(text)
	if err != nil {
		return nil, malformed
	}
	isHTTP := u.Scheme == "http" || u.Scheme == "https"
	routeStart := strings.LastIndex(u.Path, route)
	if !isHTTP || u.Host == "" || u.RawQuery != "" || u.Fragment != "" || routeStart < 0 {
		return nil, malformed
	}
	name := u.Path[routeStart+len(route):]
	return u, store.CheckLockName(name)
}

// A waitFlag is a time in flock's form, a number of seconds. It also takes a unit.
type waitFlag time.Duration

const (
	noWaitLimit waitFlag = -1
	// waitSecondsMax is over 30 years. A much longer time would overflow a Duration.
	waitSecondsMax = 1e9
)

func (*waitFlag) Type() string { return "seconds" }

func (w *waitFlag) String() string {
	if *w == noWaitLimit {
		return ""
	}
	return time.Duration(*w).String()
}

func (w *waitFlag) Set(text string) error {
	seconds, err := strconv.ParseFloat(text, 64)
	if err == nil && seconds >= 0 {
		*w = waitFlag(math.Min(seconds, waitSecondsMax) * float64(time.Second))
		return nil
	}
	if err := (*timeLimit)(w).Set(text); err != nil {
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

// guardCommand is the hidden command by which lockexec starts its guard process.
func guardCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "guard PIPES PATH NAME [ARG...]",
		Short:              "Watch over the command of `setmeet lock`",
		Hidden:             true,
		DisableFlagParsing: true,
		Args:               cobra.MinimumNArgs(3),
		RunE: func(_ *cobra.Command, args []string) error {
			return lockexec.Serve(args[0], args[1], args[2:])
		},
	}
}
