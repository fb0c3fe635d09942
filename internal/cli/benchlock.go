package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/bench"
)

func benchLockCommand() *cobra.Command {
	m := measureFlags{request: bench.Request{Kind: bench.Lock}}
	var against string
	format := formatChoice(bench.Text, bench.HTML, bench.Markdown, bench.CSV, bench.Benchfmt, bench.JSON)
	cmd := &cobra.Command{
		Use:     "lock [flags]",
		Short:   "Measure the lock's messages, waits and hand-overs as more peers want it",
		Example: "  setmeet bench lock\n  setmeet bench lock --workload 16-saturated -o lock.json",
		Args:    operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := m.parse(cmd); err != nil {
				return err
			}
			options := bench.Options{Token: m.token}
			if against != "" {
				server, err := parseServerURL(against)
				if err != nil {
					return err
				}
				options.Against = server.String()
			}
			plan, err := bench.NewPlan(m.request, options)
			if err != nil {
				return err
			}
			run, err := measureWithBar(cmd.Context(), plan.Measure)
			if err != nil {
				return err
			}
			return writeReport(m.output, bench.NewReport(run), reportFormat(cmd, format, m.output))
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&m.request.Suite, "suite", "", "measure the suite `NAME`, quick or standard (default: quick, if no workload is given)")
	flags.StringArrayVar(&m.workloads, "workload", nil, "measure `PEERS-LOAD`, such as 8-saturated; under the loads light, medium and saturated, one, half or all of the peers want the lock")
	flags.StringSliceVar(&m.request.Methods, "method", nil, "measure only the method `NAME`: "+strings.Join(bench.MethodNames(bench.Lock), ", ")+" (default: all)")
	flags.IntVar(&m.request.Trials, "trials", 0, "repeat each measurement `N` times (default: the suite's, or 5)")
	flags.Uint64Var(&m.seed, "seed", 1, "choose which peer asks next from `SEED`")
	flags.StringVar(&m.request.Label, "label", "", "give the report this `TITLE`")
	m.addTags(flags)
	flags.StringVar(&against, "against", "", "use the server at `URL`, and not one in this process")
	tokenFlag(flags, &m.token)
	flags.Var(format, "format", "write this format, by default that of the output's extension; json is the run file")
	flags.StringVarP(&m.output, "output", "o", "-", "write the report to `FILE`, or - for standard output")
	completeWords(cmd, "suite", "quick", "standard")
	return cmd
}
