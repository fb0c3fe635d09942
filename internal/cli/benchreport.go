package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/input"
)

func benchReportCommand() *cobra.Command {
	format := formatChoice(bench.HTML, bench.Markdown, bench.CSV, bench.Benchfmt, bench.JSON)
	var output, site string
	cmd := &cobra.Command{
		Use:     "report [flags] RUN.json...",
		Short:   "Turn run files into one report, or add them to a static site",
		Example: "  setmeet bench report run.json -o report.html\n  setmeet bench report run.json --site public",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if site != "" && (cmd.Flags().Changed("format") || cmd.Flags().Changed("output")) {
				return errors.New("--site writes every format, so it takes no --format and no -o")
			}
			runs, err := readRuns(args, output)
			if err != nil {
				return err
			}
			if site != "" {
				return bench.AddToSite(site, runs...)
			}
			merged, err := bench.Merge(runs...)
			if err != nil {
				return err
			}
			return writeReport(output, bench.NewReport(merged), reportFormat(cmd, format, output))
		},
	}
	cmd.Flags().Var(format, "format", "write this format, by default that of the output's extension")
	cmd.Flags().StringVarP(&output, "output", "o", "-", "write the report to `FILE`, or - for standard output")
	cmd.Flags().StringVar(&site, "site", "", "add the runs to the static site in `DIR`")
	return cmd
}

func benchCompareCommand() *cobra.Command {
	format := formatChoice(bench.Text, bench.Markdown, bench.JSON, bench.HTML)
	var output string
	var settings []string
	var complete bool
	cmd := &cobra.Command{
		Use:   "compare [flags] OLD.json NEW.json",
		Short: "Show what changed between two runs, and exit with 1 if the new one is worse",
		Example: "  setmeet bench compare old.json new.json\n" +
			"  setmeet bench compare --threshold bytes=5 --format md old.json new.json",
		Args: operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			thresholds, err := bench.ParseThresholds(settings...)
			if err != nil {
				return err
			}
			runs, err := readRuns(args, output)
			if err != nil {
				return err
			}
			comparison, err := bench.Compare(runs[0], runs[1], thresholds)
			if err == nil && complete {
				err = bench.CheckComplete(runs[0], runs[1])
			}
			if err != nil {
				return fmt.Errorf("the runs cannot be compared: %w", err)
			}
			if err := writeReport(output, &comparison.Report, reportFormat(cmd, format, output)); err != nil {
				return err
			}
			if comparison.Regressions > 0 {
				return exitStatus(1)
			}
			return nil
		},
	}
	cmd.Flags().StringSliceVar(&settings, "threshold", nil,
		"allow growth of `METRIC=PERCENT`, or any with METRIC=off, in bytes, wire_bytes, messages, rounds, latency, dial_latency, cpu or memory; "+
			"time is both latencies, where the runs allow it (default bytes=1,messages=0,time=50)")
	cmd.Flags().Var(format, "format", "write the verdict in this format, by default that of the output's extension")
	cmd.Flags().StringVarP(&output, "output", "o", "-", "write the verdict to `FILE`, or - for standard output")
	cmd.Flags().BoolVar(&complete, "complete", false, "exit with 2 if NEW lacks any measurement that OLD has")
	return cmd
}

// readRuns reads run files. It refuses the file that the command is about to overwrite.
func readRuns(paths []string, output string) ([]*bench.Run, error) {
	var runs []*bench.Run
	for _, path := range paths {
		source, err := findLocal(path)
		if err != nil {
			return nil, err
		}
		if source.IsDir() || source.Is(output) {
			return nil, fmt.Errorf("%s: want a run file, and not the one to write", path)
		}
		run, err := readRun(source)
		source.Close()
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// runFileMax is the most bytes that are read of a run file.
const runFileMax = 256 << 20

func readRun(source *input.Source) (*bench.Run, error) {
	content, err := source.Whole()
	if err != nil {
		return nil, err
	}
	// A shell on Windows may have saved the file as UTF-16.
	decoded := transform.NewReader(io.LimitReader(content, runFileMax), unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(decoded)
	if err != nil {
		return nil, err
	}
	run, err := bench.ParseRun(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	return run, nil
}
