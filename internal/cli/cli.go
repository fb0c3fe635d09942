// Package cli is the setmeet command.
package cli

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/internal/failure"
)

// An exitStatus ends the command without a message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// The statuses are grep's.
const (
	statusNoneSelected exitStatus = 1
	statusError        exitStatus = 2
)

// Main runs the command on the process's own streams, and returns its status.
func Main(args []string) int {
	root := &cobra.Command{
		Use:           "setmeet",
		Short:         "Find exactly what two sets share, without sending them",
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRunE: applyCACert,
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		root.Version = build.Main.Version
	}
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(intersectCommand(), diffCommand(), inviteCommand(), serveCommand(), setsCommand(), importCommand(), lockCommand(), guardCommand(), benchCommand(), peerCommand(), healthCommand())
	completeChoices(root)
	useHeadings(root)
	root.SetArgs(args)

	var status exitStatus
	if err := root.Execute(); err != nil && !errors.As(err, &status) {
		notify("%v", failure.Respell(err, failure.Flag))
		status = statusError
	}
	return int(status)
}

func completeChoices(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if c, ok := f.Value.(*choice); ok {
			completeWords(cmd, f.Name, c.words...)
		}
	})
	for _, child := range cmd.Commands() {
		completeChoices(child)
	}
}

// wipeBar clears the line for a message.
func wipeBar() {
	if barShown.Load() {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
}

func notify(format string, args ...any) {
	wipeBar()
	fmt.Fprintln(os.Stderr, "setmeet:", escapeControls(fmt.Sprintf(format, args...)))
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\nRun '%s --help' for more", err, cmd.UseLine(), cmd.CommandPath())
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, RunE: func(cmd *cobra.Command, _ []string) error {
		var names []string
		for _, child := range cmd.Commands() {
			if !child.Hidden {
				names = append(names, child.Name())
			}
		}
		return usageError(cmd, fmt.Errorf("want %s", english.WordSeries(names, "or")))
	}}
	parent.AddCommand(commands...)
	return parent
}

// operands accepts exactly n arguments.
func operands(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == n {
			return nil
		}
		return usageError(cmd, fmt.Errorf("got %d operands, want %d", len(args), n))
	}
}
