package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/internal/bench/contend"
	"github.com/setmeet/setmeet/internal/bench/results"
	"github.com/setmeet/setmeet/internal/bench/runfile"
)

func benchLockCommand() *cobra.Command {
	m := measurement{request: runfile.Request{Kind: runfile.Lock}}
	var against string
	format := choice{words: []string{"text"}}
	for _, f := range results.Formats {
		format.words = append(format.words, f.Name)
	}
	cmd := &cobra.Command{
		Use: "lock [flags]", Short: "Measure the lock's messages, bits and latency as peers and load grow", Args: operands(0),
		Example: "  setmeet bench lock\n  setmeet bench lock --workload 16-saturated -o lock.json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := m.parse(cmd); err != nil {
				return err
			}
			if !cmd.Flags().Changed("format") {
				_ = format.Set(strings.TrimPrefix(filepath.Ext(m.output), ".")) // any other name keeps the default
			}
			options := contend.Options{Token: m.token}
			plan, err := contend.NewPlan(m.request, contend.Methods)
			if err == nil && against != "" {
				options.Against, err = parseServerURL(against)
			}
			if err != nil {
				return err
			}
			run, err := task(func(ctx context.Context, progress func(float64, string)) (*runfile.Run, error) {
				options.Progress = progress
				return plan.Run(ctx, options)
			}).watch(cmd.Context())
			if err != nil {
				return err
			}
			if format.index == 0 {
				return writeOutput(m.output, results.Document(run).Text)
			}
			return writeOutput(m.output, func(w io.Writer) error { return results.Formats[format.index-1].Write(w, run) })
		},
	}
	flags, r := cmd.Flags(), &m.request
	flags.SortFlags = false
	flags.StringVar(&r.Suite, "suite", "", "`quick|standard`; quick if no workload is given")
	flags.StringArrayVar(&m.workloads, "workload", nil, "`PEERS-LOAD`, such as 8-saturated; the loads are light, medium and saturated")
	flags.StringSliceVar(&r.Methods, "method", nil, "`direct|relay|ask-everyone|central` (default all)")
	flags.IntVar(&r.Trials, "trials", 0, "`N` for each cell (default: the suite's, or 5)")
	flags.Uint64Var(&m.seed, "seed", 1, "for the choice of who asks next")
	flags.StringVar(&r.Label, "label", "", "the report's title")
	flags.StringVar(&against, "against", "", "use the server at `URL`, and not one in this process")
	tokenFlag(flags, &m.token)
	flags.Var(&format, "format", "by default that of the output's name; json is the run file")
	flags.StringVarP(&m.output, "output", "o", "-", "write to `FILE`")
	completeWords(cmd, "suite", "quick", "standard")
	return cmd
}
