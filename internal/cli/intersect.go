package cli

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

const intersectHelp = `Print the records of MINE whose key is in THEIRS, in input order, repeats included.
Neither input needs sorting, and nothing is printed before the result is proven.

MINE is a file, a pipe, a directory, or - for standard input. THEIRS is the same, or
  http(s)://HOST/v1/sets/NAME   a set on a setmeet server
  http(s)://HOST/v1/rooms/ID    a link from setmeet invite, or from the page
  [USER@]HOST:PATH              the same on a host that has setmeet, through ssh

A key is a line of text without the space around it, compared in Unicode NFC. Blank
lines are skipped. With --key, the input is a table and the key is those columns.
A table is CSV or the like, JSON Lines, Parquet or an .xlsx workbook.
A directory's records are its files and links. A file named .gz, .zst, .bz2 or .xz is
unpacked as it is read. An input that can be read in two ways is an error, which
names the flag that settles it.

The exit status is 0 if a record was selected, 1 if none was, and 2 on an error.`

const intersectExamples = `  setmeet intersect ids.txt http://127.0.0.1:8080/v1/sets/known
  setmeet intersect -v --stats hashes.txt backup:/srv/hashes.txt
  setmeet intersect --key email customers.csv http://127.0.0.1:8080/v1/sets/subscribers
  setmeet intersect -v ~/Photos nas:/backup
  cut -f2 log.tsv | setmeet intersect -ciu - customers.txt`

// An intersection is one run of `setmeet intersect`.
type intersection struct {
	selection
	keyFlags      records.Options
	theirFlags    records.Options
	optimize      choice
	method        methodFlags
	bandwidth     bandwidth
	stats         bool
	statsFile     string
	shell         transport.Shell
	remoteCommand string
	limits        transport.Limits
	token         string
	// defaultBy, if it is set, identifies files where neither a flag nor a stored set says what does.
	defaultBy keys.By

	meter       *meter
	mine        *input.Source
	theirs      operand
	format      records.Format // of MINE
	theirFormat records.Format // unless it is a stored set
}

func newIntersection() *intersection {
	return &intersection{
		optimize:  choice{words: []string{"time", "bytes"}},
		method:    newMethodFlags(),
		bandwidth: bandwidth{bitsPerSecond: intersect.UnknownBandwidth},
		shell:     transport.Shell{Stderr: os.Stderr},
	}
}

func intersectCommand() *cobra.Command {
	x := newIntersection()
	cmd := &cobra.Command{
		Use:     "intersect [flags] MINE THEIRS",
		Short:   "Print the records of MINE whose key is in THEIRS",
		Long:    intersectHelp,
		Example: intersectExamples,
		Args:    operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := errors.Join(
				fromEnvironment(cmd.Flags(), "token"),
				x.method.check(cmd.Flags(), x.selection),
				x.parse(args),
			)
			if err != nil {
				return err
			}
			return x.run(cmd.Context())
		},
	}
	x.addFlags(cmd)
	return cmd
}

func (x *intersection) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVarP(&x.onlyMine, "only-mine", "v", false, "print the records whose key is not in THEIRS")
	flags.BoolVar(&x.onlyTheirs, "only-theirs", false, "print the keys that only THEIRS has, which are then sent over the link")
	x.addPrintFlags(flags)
	x.addSessionFlags(cmd)
}

func (x *intersection) addPrintFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&x.unique, "unique", "u", false, "print only the first record of each key")
	flags.BoolVarP(&x.count, "count", "c", false, "print how many records were selected")
	flags.BoolVarP(&x.quiet, "quiet", "q", false, "print nothing, and let the exit status tell")
}

// addStatsFlags ends the flags that say what to print.
func (x *intersection) addStatsFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&x.stats, "stats", false, "print a summary to standard error")
	flags.StringVar(&x.statsFile, "stats-json", "", "write the statistics to `FILE` as JSON")
	underHeading(flags, "What to print")
}

// addSessionFlags adds those, and the flags for the inputs and the link.
func (x *intersection) addSessionFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	x.addStatsFlags(flags)

	keyFlags(cmd, &x.keyFlags)
	theirFlags(cmd, &x.theirFlags)

	flags.Var(&x.optimize, "optimize", "plan for the least time on this link, or for the fewest bytes")
	flags.Var(&x.bandwidth, "bandwidth", "the link's speed, where its round trip would mislead --optimize time")
	flags.Var(&x.method.name, "method", "naive sends all the keys, and paper is Kurtz and Manber's algorithm as published")
	flags.StringVarP(&x.shell.Command, "rsh", "e", "ssh", "reach the other host with `CMD`, which may have options")
	flags.StringVar(&x.remoteCommand, "remote-command", "setmeet", "the `PATH` of setmeet on the other host")
	limitFlags(flags, &x.limits)
	tokenFlag(flags, &x.token)
	underHeading(flags, "The link")

	x.method.addPaperFlags(flags)
	underHeading(flags, "With --method paper")
}

func (x *intersection) parse(args []string) (err error) {
	if x.onlyMine && x.onlyTheirs {
		return errors.New("--only-mine and --only-theirs cannot go together")
	}
	if x.mine, err = findLocal(args[0]); err != nil {
		return err
	}
	if x.theirs, err = parseTheirs(args[1]); err != nil {
		return err
	}
	if err := x.parseKeys(); err != nil {
		return err
	}
	local := x.theirs.local
	if local != nil && x.mine.Races(local) {
		return errors.New("MINE and THEIRS cannot both come from one pipe")
	}
	if x.mine.Is(x.statsFile) || local != nil && local.Is(x.statsFile) {
		return fmt.Errorf("--stats-json %s would overwrite an input", x.statsFile)
	}
	return nil
}

func (x *intersection) run(ctx context.Context) error {
	start := time.Now()
	trimHeap()
	x.meter = startMeter(x.mine, x.theirs.local)
	defer x.meter.end()
	m, err := x.meet(ctx)
	if err != nil {
		return err
	}
	defer x.mine.Close()
	out := &output{selection: x.selection, end: x.keyFlags.End(), paths: x.format.Files == keys.ByPath}
	defer out.close()

	result, err := x.intersect(m, m.mine.Side(), x.receiverOfTheirs(out))
	if err != nil {
		return x.blame(m.hangUp(err))
	}
	return x.conclude(m, result, out, start)
}

// conclude hangs up after a session that has succeeded, and prints its result.
func (x *intersection) conclude(m *meeting, result *intersect.Result, out *output, start time.Time) error {
	// Saying goodbye takes a round trip, which the output need not wait for.
	var goodbye sync.WaitGroup
	goodbye.Go(func() { _ = m.hangUp(nil) })
	defer goodbye.Wait()

	// A bar must not come between lines of output, here or at the end of a pipe.
	x.meter.begin("writing", "writing")
	if !writesToFile() {
		x.meter.end()
	}
	x.method.warnOfDoubt(result)
	stats := newStats(x.method.name.String(), result, m.mine, time.Since(start))
	// This comes before the output, so that a failure leaves standard output empty.
	if err := stats.save(x.statsFile); err != nil {
		return err
	}
	selected, err := out.print(m.mine, result)
	x.meter.end()
	if err != nil {
		return err
	}
	if x.stats {
		stats.summarize(os.Stderr)
	}
	if !selected {
		return statusNoneSelected
	}
	return nil
}

func (x *intersection) options(m *meeting, onlyTheirs func(key []byte) error) intersect.Options {
	options := *x.method.options()
	options.Seed = rand.Uint64()
	if x.optimize.String() == "time" {
		options.BitsPerSecond = x.bandwidth.bitsPerSecond
		options.RoundTrip = m.roundTrip()
	}
	options.OnMessage = x.showMessages()
	options.OnlyTheirs = onlyTheirs
	return options
}

// showMessages returns what shows a session's progress on a terminal.
func (x *intersection) showMessages() func(intersect.Message) {
	messages := 0
	return func(message intersect.Message) {
		messages++
		x.meter.begin("", fmt.Sprintf("message %d: %s candidates here, %s there",
			messages, humanize.Comma(int64(message.Mine)), humanize.Comma(int64(message.Theirs))))
	}
}

// receiverOfTheirs returns what takes the keys that only THEIRS has, or nil if they are not needed.
// A stored set still has the files that are excluded, so even a count must see its keys.
func (x *intersection) receiverOfTheirs(out *output) func(key []byte) error {
	mayHaveExcluded := x.theirs.url != nil && x.keyFlags.Exclude != "" && x.format.Files != keys.ByContent
	if !x.printsTheirs() && (!x.onlyTheirs || !mayHaveExcluded) {
		return nil
	}
	return func(key []byte) error {
		switch {
		case x.format.ExcludesKey(key):
			out.excluded++
		case x.printsTheirs():
			return out.holdTheirs(key)
		}
		return nil
	}
}

func (x *intersection) sendsKeys() bool { return x.method.options().SendsElements() }

// blame names the other side in an error of the connection or the session.
func (x *intersection) blame(err error) error {
	return fmt.Errorf("%s: %w", x.theirs.name, session.ExplainEnding(err))
}
