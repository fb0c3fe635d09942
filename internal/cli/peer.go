package cli

import (
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/transport"
)

// peerWords is the command line that peerCommand parses on the other host.
func peerWords(program string, flags keys.Flags, limits transport.Limits, path string) []string {
	words := []string{program, "peer"}
	for _, pair := range flags.Pairs() {
		words = append(words, "--"+pair[0]+"="+pair[1])
	}
	return append(words, "--timeout="+limits.Silence.String(), "--max-time="+limits.Total.String(), "--", path)
}

func peerCommand() *cobra.Command {
	var flags keys.Flags
	var limits transport.Limits
	cmd := &cobra.Command{
		Use:   "peer [flags] PATH",
		Short: "Serve one session on standard input and output (the far end of HOST:PATH)",
		Args:  operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// The client shares our standard error, and reports failures there itself.
			if servePeer(transport.Over(cmd.Context(), os.Stdin, os.Stdout, limits), args[0], flags) != nil {
				return statusError
			}
			return nil
		},
	}
	keyFlags(cmd, &flags)
	limitFlags(cmd.Flags(), &limits)
	return cmd
}

func servePeer(link *transport.Link, path string, flags keys.Flags) error {
	trimHeap()
	source, err := input.Find(path)
	if err != nil {
		return link.Refuse(err)
	}
	format, err := theirFormat(source, flags)
	if err != nil {
		return link.Refuse(err)
	}
	var theirs loaded
	select {
	case <-link.Context().Done(): // a pipe's read may never return
		return link.Context().Err()
	case theirs = <-inBackground(func() (*input.Records, error) { return source.Load(link.Context(), format, true) }):
	}
	defer source.Close()
	if theirs.err != nil {
		return link.Refuse(theirs.err)
	}
	warn(theirs.records.Warnings)
	// A step on a large set takes seconds, which a client that has left should not cost.
	served := make(chan error, 2)
	go func() {
		_, err := link.Serve(theirs.records.Set, serverOptions(theirs.records, format.Rules))
		served <- err
	}()
	context.AfterFunc(link.Context(), func() {
		time.Sleep(100 * time.Millisecond) // in which a session that is over says how it went
		served <- link.Context().Err()
	})
	return <-served
}
