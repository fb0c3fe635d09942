package cli

import (
	"os"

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
	source, err := input.Find(path)
	if err != nil {
		return link.Refuse(err)
	}
	format, err := theirFormat(source, flags)
	if err != nil {
		return link.Refuse(err)
	}
	var records *input.Records
	loaded := make(chan error, 1)
	go func() {
		var err error
		records, err = source.Load(link.Context(), format, true)
		loaded <- err
	}()
	select {
	case <-link.Context().Done(): // a pipe's read may never return
		return link.Context().Err()
	case err = <-loaded:
	}
	defer source.Close()
	if err != nil {
		return link.Refuse(err)
	}
	warn(records.Warnings)
	_, err = link.Serve(records.Set, serverOptions(records, format.Rules))
	return err
}
