package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/setmeet/setmeet/internal/bench/results"
	"github.com/setmeet/setmeet/internal/bench/runfile"
	"github.com/setmeet/setmeet/internal/input"
)

func readRuns(paths []string, output string) (runs []*runfile.Run, err error) {
	for _, path := range paths {
		source, err := findLocal(path)
		if err != nil {
			return nil, err
		}
		if source.IsDir() || source.Is(output) {
			return nil, fmt.Errorf("%s: want a run file, and not the one to write", path)
		}
		run, err := readRun(source)
		if source.Close(); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func readRun(source *input.Source) (*runfile.Run, error) {
	content, err := source.Whole()
	if err != nil {
		return nil, err
	}
	// A shell on Windows may have saved it as UTF-16.
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(content, 256<<20), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	return runfile.Parse(data)
}

func benchReportCommand() *cobra.Command {
	var format choice
	for _, f := range results.Formats {
		format.words = append(format.words, f.Name)
	}
	var output, site string
	cmd := &cobra.Command{
		Use: "report [flags] RUN.json...", Short: "Publish runs as one report, or as a static site", Args: cobra.MinimumNArgs(1),
		Example: "  setmeet bench report run.json -o report.html\n  setmeet bench report run.json --site public",
		RunE: func(cmd *cobra.Command, args []string) error {
			if site != "" && (cmd.Flags().Changed("format") || cmd.Flags().Changed("output")) {
				return errors.New("--site writes every format, so it takes no --format and no -o")
			}
			if !cmd.Flags().Changed("format") {
				_ = format.Set(strings.TrimPrefix(filepath.Ext(output), ".")) // any other name keeps the default
			}
			runs, err := readRuns(args, output)
			if err != nil {
				return err
			}
			if site != "" {
				return results.Site(site, runs...)
			}
			if slices.ContainsFunc(runs, func(r *runfile.Run) bool { return r.Kind != runs[0].Kind }) {
				return errors.New("one report cannot hold runs of both the lock and intersections; --site can")
			}
			return writeOutput(output, func(w io.Writer) error { return results.Formats[format.index].Write(w, results.Merge(runs...)) })
		},
	}
	cmd.Flags().Var(&format, "format", "by default that of the output's name")
	cmd.Flags().StringVarP(&output, "output", "o", "-", "write to `FILE`")
	cmd.Flags().StringVar(&site, "site", "", "add the runs to the static site in `DIR`")
	return cmd
}

func benchCompareCommand() *cobra.Command {
	var settings []string
	var complete bool
	cmd := &cobra.Command{
		Use: "compare [flags] OLD.json NEW.json", Short: "Exit with 1 if a run is worse than an earlier one", Args: operands(2),
		Example: "  setmeet bench compare --threshold latency=10 old.json new.json",
		RunE: func(_ *cobra.Command, args []string) error {
			thresholds, err := results.ParseThresholds(settings...)
			if err != nil {
				return err
			}
			runs, err := readRuns(args, "")
			if err != nil {
				return err
			}
			d, regressions, err := results.Compare(runs[0], runs[1], thresholds)
			if err == nil && complete {
				err = results.CheckComplete(runs[0], runs[1])
			}
			if err != nil {
				return fmt.Errorf("the runs cannot be compared: %w", err)
			}
			if err = d.Text(stdout{}); err == nil && regressions > 0 {
				err = exitStatus(1)
			}
			return err
		},
	}
	cmd.Flags().StringSliceVar(&settings, "threshold", nil,
		"`METRIC=PERCENT` that bytes, wire_bytes, messages, rounds, latency, cpu or memory may grow by (default bytes=1,messages=0)")
	cmd.Flags().BoolVar(&complete, "complete", false, "exit with 2 if NEW lacks any cell of OLD")
	return cmd
}
