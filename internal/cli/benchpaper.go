package cli

import (
	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/bench"
)

func benchPaperCommand() *cobra.Command {
	var trials, requests int
	intersection := paperCommand("intersection", "Check Kurtz and Manber's table, model and theorems, and measure what they leave open",
		bench.ReproduceKurtzManber, &trials)
	intersection.Flags().IntVar(&trials, "trials", 1000, "run `N` sessions for each row of the paper's Table 1; the other experiments scale with it")
	mutex := paperCommand("mutex", "Check Lavault's analysis of the lock's messages, waiting time and networks",
		bench.ReproduceLavault, &requests)
	mutex.Flags().IntVar(&requests, "requests", 200_000, "simulate `N` requests for each row of the table of messages; the other experiments scale with it")
	return group("paper", "Reproduce a paper's analysis with setmeet's own code", intersection, mutex)
}

// paperCommand returns the command for one paper. The caller adds the flag that sets size.
func paperCommand(name, short string, reproduce func(seed uint64, size int, progress bench.Progress) (*bench.Report, error), size *int) *cobra.Command {
	format := formatChoice(bench.Text, bench.HTML, bench.Markdown, bench.JSON)
	var output string
	var seed uint64
	cmd := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: "  setmeet bench paper " + name + " --format html -o paper.html",
		Args:    operands(0),
		RunE: func(*cobra.Command, []string) error {
			if err := checkWritable(output); err != nil {
				return err
			}
			progress, removeBar := benchBar()
			report, err := reproduce(seed, *size, progress)
			removeBar()
			if err != nil {
				return err
			}
			return writeReport(output, report, bench.Format(format.String()))
		},
	}
	cmd.Flags().Var(format, "format", "write the report in this format; only html has charts")
	cmd.Flags().StringVarP(&output, "output", "o", "-", "write the report to `FILE`, or - for standard output")
	cmd.Flags().Uint64Var(&seed, "seed", 1, "draw random numbers from `SEED`; the same one gives the same figures")
	return cmd
}
