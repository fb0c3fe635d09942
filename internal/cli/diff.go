package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/internal/diff"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/intersect"
)

const diffHelp = `Print how two tables, directories or lists differ. Neither needs sorting, and little
more than the differences crosses the link. MINE and THEIRS are as for intersect.

Tables       With --key: the rows that only one side has, and the cells that changed.
             Columns match by name, in any order. Rows whose key repeats are not paired.
Directories  The files that only one side has, and those that changed or moved.
             Modes, owners, times and empty folders are not compared.
Lists        The lines that only one side has, once each.
             Their order and the white space around them are not compared.

A stored set has only keys, so against one only keys are compared. A room's host must
pass --share-keys.

The exit status is 0 if the two are the same, 1 if they differ, and 2 on an error.`

const diffExamples = `  setmeet diff --key id before.csv after.csv
  setmeet diff --key id --ignore-columns updated_at --format jsonl users.csv db:users.csv
  setmeet diff --exclude .git --cache site web:/srv/site
  setmeet diff --summary blocklist.txt http://127.0.0.1:8080/v1/sets/blocklist`

// statusDiffer is as for diff(1).
const statusDiffer exitStatus = 1

// storage keeps a bounded part of the differences in memory.
var storage = diff.Storage{
	MemoryMax: 32 << 20,
	NewSpill:  func() (diff.Spill, error) { return input.NewSpool() },
}

// A difference is one run of `setmeet diff`.
type difference struct {
	*intersection
	columns        diff.Selection
	style          choice
	summary, brief bool
	// roomHasRows says that THEIRS is a room whose host serves whole rows.
	roomHasRows bool
}

func diffCommand() *cobra.Command {
	d := &difference{intersection: newIntersection()}
	d.selection = selection{onlyTheirs: true, differences: true}
	for _, style := range diff.Styles {
		d.style.words = append(d.style.words, style.Name)
	}
	cmd := &cobra.Command{
		Use:     "diff [flags] MINE THEIRS",
		Short:   "Print how two tables, directories or lists differ",
		Long:    diffHelp,
		Example: diffExamples,
		Args:    operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := d.parse(cmd.Flags(), args); err != nil {
				return err
			}
			return d.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	addColumnFlags(flags, &d.columns)
	underHeading(flags, "What to compare")
	flags.Var(&d.style, "format", "text is for people, and marks the cells that changed")
	flags.BoolVar(&d.summary, "summary", false, "print only the counts")
	flags.BoolVarP(&d.brief, "quiet", "q", false, "print nothing, and let the exit status tell")
	d.addSessionFlags(cmd)
	flags.Lookup("by").Usage = "what identifies a directory's files; by default both"
	flags.Lookup("trim").Usage = "ignore white space around every cell, and not only around a key"
	// These fail only for an unknown flag.
	_ = cmd.RegisterFlagCompletionFunc("columns", completeColumns)
	_ = cmd.RegisterFlagCompletionFunc("ignore-columns", completeColumns)
	return cmd
}

func (d *difference) parse(flags *pflag.FlagSet, args []string) error {
	if d.method.stop.index != int(intersect.Cost) {
		return errors.New("a diff needs an exact result; use --stop cost")
	}
	d.defaultBy = keys.ByBoth
	d.columns.Trim = d.keyFlags.Trim
	err := errors.Join(fromEnvironment(flags, "token"), d.method.check(flags, d.selection), d.intersection.parse(args))
	if err != nil || d.theirs.isRoom { // Only its terms tell what a room has.
		return err
	}
	return d.adoptColumnFlags()
}

// adoptColumnFlags checks them, and tells the reader of MINE which columns it need not read.
func (d *difference) adoptColumnFlags() error {
	switch {
	case d.columns.Only != "" && !d.comparesRows():
		return errors.New("--columns needs --key and a table on both sides; a stored set has only keys")
	case d.columns.Ignored != "" && d.format.Options().Key == "":
		return errors.New("--ignore-columns is for tables, and needs --key")
	}
	d.format.OnlyColumns = d.columns.Only
	d.format.IgnoredColumns = d.columns.Ignored
	return nil
}

// comparesRows reports whether both sides have whole rows to compare.
func (d *difference) comparesRows() bool {
	return d.format.Options().Key != "" && (d.theirFormat.Options().Key != "" || d.roomHasRows)
}

// A comparing is a meeting whose session feeds a comparison.
type comparing struct {
	*meeting
	side       session.Side
	comparison diff.Comparison
	// headingSize is how many bytes the server sent before the session.
	headingSize int64
	// earlier is the session that came before this one in a room. Its traffic counts too.
	earlier intersect.Result
}

func (d *difference) run(ctx context.Context) error {
	start := time.Now()
	trimHeap()
	d.meter = startMeter(d.mine, d.theirs.local)
	defer d.meter.end()
	meet := d.meetKeys
	switch {
	case d.theirs.isRoom:
		meet = d.meetInRoom
	case d.comparesRows():
		meet = d.meetRows
	}
	c, err := meet(ctx)
	if err != nil {
		return err
	}
	defer d.mine.Close()
	defer c.comparison.Close()

	result, err := d.intersect(c.meeting, c.side, c.comparison.AddTheirs)
	if errors.Is(err, session.ErrKeysWithheld) {
		err = session.ErrKeysWithheld
	}
	if err != nil {
		return d.blame(c.hangUp(err))
	}
	var goodbye sync.WaitGroup
	goodbye.Go(func() { _ = c.hangUp(nil) })
	defer goodbye.Wait()

	d.meter.begin("pairing", "pairing")
	if err := c.comparison.AddMine(result); err != nil {
		return err
	}
	// A bar must not come between lines of output, here or at the end of a pipe.
	d.meter.begin("", "writing")
	if !writesToFile() {
		d.meter.end()
	}
	result.BytesReceived += c.headingSize + c.earlier.BytesReceived
	result.BytesSent += c.earlier.BytesSent
	result.Messages += c.earlier.Messages
	stats := newStats(d.method.name.String(), result, &input.Records{Set: c.side.Set, Tally: c.side.Tally}, time.Since(start))
	// This comes before the output, so that a failure leaves standard output empty.
	if err := stats.save(d.statsFile); err != nil {
		return err
	}
	counts, err := d.print(c.comparison)
	d.meter.end()
	if err != nil {
		return err
	}
	d.sayWhatIsNotCompared()
	if d.stats {
		stats.summarize(os.Stderr)
	}
	if counts.Differ() {
		return statusDiffer
	}
	return nil
}

// meetKeys holds the same meeting as intersect does, wherever THEIRS is.
func (d *difference) meetKeys(ctx context.Context) (*comparing, error) {
	m, err := d.meet(ctx)
	if err != nil {
		return nil, err
	}
	return d.compareKeys(m)
}

func (d *difference) compareKeys(m *meeting) (*comparing, error) {
	mine := diff.Keyed{Name: d.mine.Name, Input: m.mine, Header: m.mine.Header, Format: d.format, Set: m.mine.Set, Ignored: d.columns.Ignored}
	comparison, err := mine.Compare(storage)
	if err != nil {
		return nil, m.hangUp(err)
	}
	return &comparing{meeting: m, side: m.mine.Side(), comparison: comparison}, nil
}

func (d *difference) print(comparison diff.Comparison) (diff.Counts, error) {
	style := diff.Styles[d.style.index]
	if d.brief {
		return style.Summarize(io.Discard, comparison)
	}
	write := style.Print
	if d.summary {
		write = style.Summarize
	}
	out := recordWriter()
	counts, err := write(out, comparison)
	return counts, cmp.Or(err, out.Close())
}

// sayWhatIsNotCompared keeps a person from taking "the same" for more than it means.
func (d *difference) sayWhatIsNotCompared() {
	isTable := d.format.Options().Key != "" || d.theirFormat.Options().Key != ""
	switch {
	case d.brief || d.style.String() != "text":
	case d.format.Files == keys.ByBoth:
		notify("modes, owners, times and empty folders are not compared")
	case d.format.Files != 0:
		notify("files are compared only by %s", d.format.Files)
	case isTable && !d.comparesRows():
		notify("only keys are compared, since one side has no other cells")
	}
}
