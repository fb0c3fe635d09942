package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/server/runqueue"
	"github.com/setmeet/setmeet/internal/wire"
)

// submitRun has a server carry out a run, and waits for the result. If ctx ends first, it cancels the run.
func submitRun(ctx context.Context, server *client.Client, request bench.Request, progress bench.Progress) (*bench.Run, error) {
	// These calls outlast ctx, so that the run's id is known and the run can be cancelled.
	lasting := context.WithoutCancel(ctx)
	started, err := server.StartRun(lasting, request)
	if err != nil {
		return nil, err
	}
	ended, err := server.WaitForRun(ctx, started.ID, func(run client.Run) {
		progress(run.Progress, wire.Printable(cmp.Or(run.Doing, run.Status)))
	})
	if ctx.Err() != nil {
		_, err := server.CancelRun(lasting, started.ID)
		return nil, cmp.Or(err, errors.New("cancelled"))
	}
	if err != nil {
		return nil, err
	}
	if ended.Status != runqueue.Done {
		message := fmt.Sprintf("the run %s reads %s: %s", ended.ID, ended.Status, cmp.Or(ended.Error, "by request"))
		return nil, errors.New(wire.Printable(message))
	}
	return fetchRun(ctx, server, ended.ID)
}

func fetchRun(ctx context.Context, server *client.Client, id string) (*bench.Run, error) {
	file, err := server.Report(ctx, id, string(bench.JSON))
	if err != nil {
		return nil, err
	}
	return bench.ParseRun(file)
}

func benchWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "worker",
		Short:  "Carry out a server's run",
		Hidden: true,
		Args:   operands(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runqueue.Work(cmd.Context(), os.Stdin, os.Stdout)
		},
	}
}
