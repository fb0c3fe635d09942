package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

// localRunLimits only catch a mistyped size, since the machine is the user's own.
var localRunLimits = bench.Limits{Keys: 100_000_000, Bytes: 16 << 30, Sessions: 1_000_000}

// measureFlags holds the flags that `bench run`, `bench submit` and `bench lock` share.
type measureFlags struct {
	request bench.Request
	// parse moves these three into the request. A pair is two files or stored sets, as A,B.
	workloads, pairs []string
	seed             uint64

	output, token string
}

// add declares the flags of `bench run` and `bench submit`, which name their pairs differently.
func (m *measureFlags) add(cmd *cobra.Command, pairFlag, pairUsage string) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&m.request.Suite, "suite", "", "measure the suite `NAME`, quick or standard (default: quick, if no workload is given)")
	flags.StringArrayVar(&m.workloads, "workload", nil,
		"measure the two sets `SETS`: their sizes as MINE,THEIRS,COMMON[,KEYBYTES], or one of "+strings.Join(bench.WorkloadNames(), ", "))
	flags.StringArrayVar(&m.pairs, pairFlag, nil, pairUsage)
	flags.StringSliceVar(&m.request.Methods, "method", nil, "measure only the method `NAME`: "+strings.Join(bench.MethodNames(bench.Intersect), ", ")+" (default: all)")
	flags.StringSliceVar(&m.request.Links, "link", nil,
		"imitate the network `LINK`: "+strings.Join(bench.LinkNames(), ", ")+", or ROUNDTRIP,RATE such as 20ms,100Mbit (default: the suite's, or loopback and wan)")
	flags.IntVar(&m.request.Trials, "trials", 0, "repeat each measurement `N` times (default: the suite's, or 5)")
	flags.Uint64Var(&m.seed, "seed", 1, "generate the sets from `SEED`; the same one also gives the same bytes, except with --against")
	flags.StringVar(&m.request.Label, "label", "", "give the report this `TITLE`")
	m.addTags(flags)
	flags.StringVarP(&m.output, "output", "o", "", "write the run to `FILE`, or - for standard output")
	tokenFlag(flags, &m.token)
	completeWords(cmd, "suite", "quick", "standard")
	completeWords(cmd, "workload", bench.WorkloadNames()...)
}

// addTags declares the flags that place a run in a history.
func (m *measureFlags) addTags(flags *pflag.FlagSet) {
	flags.StringVar(&m.request.Commit, "commit", "", "record that the run is of the revision `COMMIT` (default: the one that setmeet was built from)")
	flags.StringVar(&m.request.Branch, "branch", "", "record that the commit is on `BRANCH`")
	flags.StringVar(&m.request.Testbed, "testbed", "", "record `NAME` as the machine's, which keeps its history apart from others'")
}

// parse checks the flags, and completes the request from them.
func (m *measureFlags) parse(cmd *cobra.Command) error {
	if m.output == "" {
		return usageError(cmd, errors.New("name the run file with -o"))
	}
	// In a request, zero would stand for the default.
	if cmd.Flags().Changed("trials") && m.request.Trials == 0 {
		return errors.New("trials must be from 1 to 1000")
	}
	if err := checkWritable(m.output); err != nil {
		return err
	}
	m.request.Seed = &m.seed
	m.request.Links = rejoinLinks(m.request.Links)
	for _, text := range m.workloads {
		w, err := bench.ParseWorkload(text)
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
		m.request.Workloads = append(m.request.Workloads, bench.Workload{Sets: pair})
	}
	return fromEnvironment(cmd.Flags(), "token")
}

// rejoinLinks undoes the splitting of ROUNDTRIP,RATE by a flag that also takes a list of
// names between commas. No name has a digit in it.
func rejoinLinks(parts []string) []string {
	var links []string
	for len(parts) > 0 {
		count := 1
		if len(parts) > 1 && strings.ContainsAny(parts[0], "0123456789") {
			count = 2
		}
		links = append(links, strings.Join(parts[:count], ","))
		parts = parts[count:]
	}
	return links
}

// addExternal has the request measure the programs, beside the methods that it names or
// else beside all. If it names any of the programs, it has made its own choice.
func (m *measureFlags) addExternal(external map[string]string) {
	chosen := slices.ContainsFunc(m.request.Methods, func(name string) bool { return external[name] != "" })
	if chosen || len(external) == 0 {
		return
	}
	if len(m.request.Methods) == 0 {
		m.request.Methods = bench.MethodNames(bench.Intersect)
	}
	m.request.Methods = append(m.request.Methods, slices.Sorted(maps.Keys(external))...)
}

// measureAndSave prints the run's findings, and writes its run file.
func (m *measureFlags) measureAndSave(ctx context.Context, measure measureFunc) error {
	run, err := measureWithBar(ctx, measure)
	if err != nil {
		return err
	}
	report := bench.NewReport(run)
	for _, finding := range report.Findings() {
		fmt.Fprintln(os.Stderr, wire.Printable(finding))
	}
	return writeReport(m.output, report, bench.JSON)
}

func benchRunCommand() *cobra.Command {
	var m measureFlags
	var against string
	var programs []string
	timeout := timeLimit(bench.DefaultExternalTimeout)
	peer := choice{words: []string{"native", "wasm"}}
	cmd := &cobra.Command{
		Use:   "run [flags] -o FILE",
		Short: "Measure the bytes, messages and time of real intersections",
		Example: "  setmeet bench run -o run.json\n  setmeet bench run --files mine.txt,theirs.txt --link mobile -o run.json\n" +
			"  setmeet bench run --external 'mine=python3 mine.py' --workload high --link 20ms,100Mbit -o run.json",
		Args: operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := m.parse(cmd); err != nil {
				return err
			}
			external, err := bench.ParseExternal(programs)
			if err != nil {
				return err
			}
			m.addExternal(external)
			files, err := m.readFiles(cmd.Context())
			if err != nil {
				return err
			}
			plan, err := bench.NewPlan(m.request, bench.Options{
				Keys:     func(name string) ([][]byte, error) { return files[name], nil },
				Against:  against,
				Token:    m.token,
				Browser:  peer.String() == "wasm",
				External: external,
				// To the flag 0 is no limit, and to the options it is the default.
				ExternalTimeout: cmp.Or(time.Duration(timeout), transport.DefaultLimits.Total),
			})
			if err != nil {
				return err
			}
			if err := plan.CheckSize(localRunLimits); err != nil {
				return err
			}
			return m.measureAndSave(cmd.Context(), plan.Measure)
		},
	}
	m.add(cmd, "files", "measure your own two files of lines, `A,B`")
	cmd.Flags().StringArrayVar(&programs, "external", nil, "also measure a program of your own, as `NAME=COMMAND`; docs/external.md says what it must do")
	cmd.Flags().Var(&timeout, "timeout", "fail an external program that takes this long to be ready, or to send its next bytes")
	cmd.Flags().Var(&peer, "peer", "with wasm, also run the client in headless Chromium")
	cmd.Flags().StringVar(&against, "against", "", "measure over the real network to the server at `URL`, which stores a set meanwhile")
	return cmd
}

// readFiles returns the keys of the files that the request names. It renames them
// there to their base names, since a run may be published.
func (m *measureFlags) readFiles(ctx context.Context) (map[string][][]byte, error) {
	files := map[string][][]byte{}
	for _, w := range m.request.Workloads {
		for i, path := range w.Sets {
			keys, err := m.readFile(ctx, path)
			if err != nil {
				return nil, err
			}
			name := filepath.Base(path)
			for files[name] != nil {
				name += "'"
			}
			w.Sets[i] = name
			files[name] = keys
		}
	}
	return files, nil
}

// readFile returns a key for each line of a file. The result is not nil, even for an empty file.
func (m *measureFlags) readFile(ctx context.Context, path string) ([][]byte, error) {
	source, err := findLocal(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	if source.IsDir() || source.Is(m.output) {
		return nil, fmt.Errorf("%s: want a file of lines, and not the run file", path)
	}
	format, err := source.Format(records.Options{Lines: true}, false)
	if err != nil {
		return nil, err
	}
	format, err = format.WithOwnRules()
	if err != nil {
		return nil, err
	}
	loaded, err := source.Load(ctx, format, true)
	if err != nil {
		return nil, err
	}
	keys := make([][]byte, 0, loaded.Count)
	for key, err := range loaded.Keys() {
		if err != nil {
			return nil, err
		}
		keys = append(keys, slices.Clone(key))
	}
	return keys, nil
}

func benchSubmitCommand() *cobra.Command {
	var m measureFlags
	cmd := &cobra.Command{
		Use:     "submit [flags] SERVER -o FILE",
		Short:   "Have a server measure, wait for it, and fetch the run",
		Example: "  setmeet bench submit http://127.0.0.1:8080 --sets customers,leads -o run.json",
		Args:    operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			address, err := parseServerURL(args[0])
			if err != nil {
				return err
			}
			if err := m.parse(cmd); err != nil {
				return err
			}
			server, err := client.New(address.String(), client.Options{Token: m.token})
			if err != nil {
				return err
			}
			return m.measureAndSave(cmd.Context(), func(ctx context.Context, progress bench.Progress) (*bench.Run, error) {
				return submitRun(ctx, server, m.request, progress)
			})
		},
	}
	m.add(cmd, "sets", "measure two sets that the server stores, `A,B`")
	cmd.Flags().StringVar(&m.request.Kind, "kind", "", "measure `KIND`, intersect or lock; lock takes the workloads and methods of bench lock")
	completeWords(cmd, "kind", bench.Intersect, bench.Lock)
	return cmd
}
