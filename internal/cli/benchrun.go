package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/internal/bench/harness"
	"github.com/setmeet/setmeet/internal/bench/method"
	"github.com/setmeet/setmeet/internal/bench/results"
	"github.com/setmeet/setmeet/internal/bench/runfile"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/runqueue"
	"github.com/setmeet/setmeet/internal/wire"
)

// A measurement is the flags that `bench run` and `bench submit` share.
type measurement struct {
	request          runfile.Request
	workloads, pairs []string
	seed             uint64
	output, token    string
}

func (m *measurement) addFlags(cmd *cobra.Command, pairFlag, pairUsage string) {
	flags, r := cmd.Flags(), &m.request
	flags.SortFlags = false
	flags.StringVar(&r.Suite, "suite", "", "`quick|standard`; quick if no workload is given")
	flags.StringArrayVar(&m.workloads, "workload", nil, "`NAME|N,M,COMMON[,KEYBYTES]`; the names are "+strings.Join(harness.Names(), ", "))
	flags.StringArrayVar(&m.pairs, pairFlag, nil, pairUsage)
	flags.StringSliceVar(&r.Methods, "method", nil, "`auto|auto-bytes|paper|naive|naive-zstd|hashes` (default all)")
	flags.StringSliceVar(&r.Links, "link", nil, "`loopback|lan|wan|mobile` (default: the suite's, or loopback and wan)")
	flags.IntVar(&r.Trials, "trials", 0, "`N` for each cell (default: the suite's, or 5)")
	flags.Uint64Var(&m.seed, "seed", 1, "the same seed gives the same sets and, without --against, bytes")
	flags.StringVar(&r.Label, "label", "", "the report's title")
	flags.StringVarP(&m.output, "output", "o", "", "write the run to `FILE`, or - for standard output")
	tokenFlag(flags, &m.token)
	completeWords(cmd, "suite", "quick", "standard")
	completeWords(cmd, "workload", harness.Names()...)
}

func (m *measurement) parse(cmd *cobra.Command) error {
	switch {
	case m.output == "":
		return usageError(cmd, errors.New("name the run file with -o"))
	case cmd.Flags().Changed("trials") && m.request.Trials == 0:
		return errors.New("trials must be from 1 to 1000")
	}
	if err := checkOutput(m.output); err != nil {
		return err
	}
	m.request.Seed = &m.seed
	for _, text := range m.workloads {
		w, err := runfile.ParseWanted(text)
		if err != nil {
			return err
		}
		m.request.Workloads = append(m.request.Workloads, w)
	}
	for _, text := range m.pairs {
		pair := strings.Split(text, ",")
		if len(pair) != 2 || slices.Contains(pair, "") {
			return fmt.Errorf("%s: want two names with a comma between", text)
		}
		m.request.Workloads = append(m.request.Workloads, runfile.Wanted{Sets: pair})
	}
	return fromEnvironment(cmd.Flags(), "token")
}

// A task makes a run, and tells of its progress.
type task func(ctx context.Context, progress func(fraction float64, doing string)) (*runfile.Run, error)

// watch shows a bar while the task runs, and lets Ctrl-C end that cleanly.
func (work task) watch(ctx context.Context) (*runfile.Run, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	bar := newProgress(1000, "")
	run, err := work(ctx, func(fraction float64, doing string) {
		bar.Describe(fmt.Sprintf("%-36.36s", doing))
		_ = bar.Set(int(999 * fraction))
	})
	_ = bar.Finish()
	return run, err
}

// follow writes the task's run.
func (m *measurement) follow(ctx context.Context, work task) error {
	run, err := work.watch(ctx)
	if err != nil {
		return err
	}
	for _, finding := range results.Document(run).Findings {
		fmt.Fprintln(os.Stderr, wire.Printable(finding))
	}
	return writeOutput(m.output, func(w io.Writer) error { _, err := w.Write(run.JSON()); return err })
}

func withRuns(bench *cobra.Command) *cobra.Command {
	bench.AddCommand(benchRunCommand(), benchLockCommand(), benchSubmitCommand(), benchReportCommand(), benchCompareCommand(), benchWorkerCommand())
	return bench
}

func benchRunCommand() *cobra.Command {
	var m measurement
	var options harness.Options
	peer := choice{words: []string{"native", "wasm"}}
	cmd := &cobra.Command{
		Use: "run [flags] -o FILE", Short: "Measure bits, rounds and latency in real sessions", Args: operands(0),
		Example: "  setmeet bench run -o run.json\n  setmeet bench run --files mine.txt,theirs.txt --link mobile -o run.json",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			available := method.All
			switch {
			case options.Against != "" && (len(m.request.Links) > 0 || peer.index > 0):
				return errors.New("--against measures the real link from this process, so it takes no --link and no --peer wasm")
			case options.Against != "":
				available = method.Spoken
			case peer.index > 0:
				options.Browser, err = harness.FindBrowser()
			}
			if err = errors.Join(err, m.parse(cmd)); err != nil {
				return err
			}
			if options.Keys, err = m.readFiles(cmd.Context()); err != nil {
				return err
			}
			plan, err := harness.NewPlan(m.request, available)
			if err == nil {
				err = plan.CheckSize(100_000_000, 16<<30, 1_000_000, func(string) (int64, int64) { return 0, 0 })
			}
			if err != nil {
				return err
			}
			return m.follow(cmd.Context(), func(ctx context.Context, progress func(float64, string)) (*runfile.Run, error) {
				options.Token, options.Progress = m.token, progress
				return plan.Run(ctx, options)
			})
		},
	}
	m.addFlags(cmd, "files", "`A,B`: two files of lines as a workload")
	cmd.Flags().Var(&peer, "peer", "wasm also runs the client in headless Chromium")
	cmd.Flags().StringVar(&options.Against, "against", "", "use the real link to the server at `URL`, which stores a set meanwhile")
	return cmd
}

// readFiles renames the files to their base names, since a run may be published.
func (m *measurement) readFiles(ctx context.Context) (func(string) ([][]byte, error), error) {
	read := map[string][][]byte{}
	for _, w := range m.request.Workloads {
		for i, path := range w.Sets {
			source, err := findLocal(path)
			if err != nil {
				return nil, err
			}
			if source.IsDir() || source.Is(m.output) {
				return nil, fmt.Errorf("%s: want a file of lines, and not the run file", path)
			}
			format, err := source.Format(records.Options{Lines: true}, false)
			if err == nil {
				format, err = format.WithOwnRules()
			}
			if err != nil {
				return nil, err
			}
			loaded, err := source.Load(ctx, format, true)
			if err != nil {
				return nil, err
			}
			for w.Sets[i] = filepath.Base(path); read[w.Sets[i]] != nil; {
				w.Sets[i] += "'"
			}
			if read[w.Sets[i]], err = collect(loaded); err != nil {
				return nil, err
			}
			source.Close()
		}
	}
	return func(name string) ([][]byte, error) { return read[name], nil }, nil
}

func collect(records *input.Records) ([][]byte, error) {
	all := make([][]byte, 0, records.Count)
	for key, err := range records.Keys() {
		if err != nil {
			return nil, err
		}
		all = append(all, slices.Clone(key))
	}
	return all, nil
}

func benchSubmitCommand() *cobra.Command {
	var m measurement
	cmd := &cobra.Command{
		Use: "submit [flags] SERVER -o FILE", Short: "Start a run on a server, wait for it and fetch it", Args: operands(1),
		Example: "  setmeet bench submit http://127.0.0.1:8080 --sets customers,leads -o run.json",
		RunE: func(cmd *cobra.Command, args []string) error {
			server, err := parseServerURL(args[0])
			if err = errors.Join(err, m.parse(cmd)); err != nil {
				return err
			}
			return m.follow(cmd.Context(), func(ctx context.Context, progress func(float64, string)) (*runfile.Run, error) {
				return runqueue.Submit(ctx, server, m.token, m.request, progress)
			})
		},
	}
	m.addFlags(cmd, "sets", "`A,B`: two sets stored on the server as a workload")
	cmd.Flags().StringVar(&m.request.Kind, "kind", "", "`intersect|lock`; a lock has the workloads and methods of bench lock")
	completeWords(cmd, "kind", runfile.Intersect, runfile.Lock)
	return cmd
}

func benchWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use: "worker", Short: "Carry out a server's run", Hidden: true, Args: operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error { return runqueue.Work(cmd.Context(), os.Stdin, os.Stdout) },
	}
}
