package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/internal/bench/lavault"
)

func paperMutexCommand() *cobra.Command {
	var requests int
	cmd := paperCommand("mutex", "Lavault's analysis of the Naimi–Trehel lock: messages, waiting time and random networks",
		func(seed uint64) (findings, error) {
			if requests < 1000 || requests > 10_000_000 {
				return nil, errors.New("--requests must be from 1000 to 10000000")
			}
			bar := newProgress(lavault.Batches, "running requests")
			return lavault.Run(seed, requests, func() { _ = bar.Add(1) }), nil
		})
	cmd.Flags().IntVar(&requests, "requests", 200_000, "for each row of the table of messages; the other experiments follow")
	return cmd
}
