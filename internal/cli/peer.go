package cli

import (
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/internal/transport"
)

// The peer's flags are part of the protocol, so their defaults never change: keys are
// not trimmed, a table has a header, and any file without a key is lines. peerWords and
// withPeerDefaults translate to and from those.

// peerWords is the command line that peerCommand parses on the other host.
func peerWords(program string, format records.Format, rules keys.Rules, limits transport.Limits, path string, more ...string) []string {
	options := format.Options()
	options.Trim = rules.Trim
	options.NoTrim = false
	options.NoIgnoreCase = false
	options.Header = false
	options.Lines = false
	options.Exclude = ""
	words := []string{program, "peer"}
	// Each glob is a word of its own, since not every remote shell can quote a line feed.
	for glob := range strings.Lines(format.Options().Exclude) {
		words = append(words, "--exclude="+strings.TrimSuffix(glob, "\n"))
	}
	records.Each(options, func(name, value string) { words = append(words, "--"+name+"="+value) })
	if format.Inherited.Quote && options.Quote != "" {
		words = append(words, "--inherited-quote=true")
	}
	words = append(words, more...)
	return append(words, "--timeout="+limits.Silence.String(), "--max-time="+limits.Total.String(), "--", path)
}

func withPeerDefaults(options records.Options) records.Options {
	options.NoTrim = !options.Trim
	options.Header = options.Key != "" && !options.NoHeader
	options.Lines = options.Key == ""
	return options
}

func peerCommand() *cobra.Command {
	var flags records.Options
	var inherited records.Inherited
	var limits transport.Limits
	var rows rowFlags
	cmd := &cobra.Command{
		Use:   "peer [flags] PATH",
		Short: "Serve one session on standard input and output (the far end of HOST:PATH)",
		Args:  operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// The client shares our standard error, and reports failures there itself.
			if servePeer(transport.Over(cmd.Context(), os.Stdin, os.Stdout, limits), args[0], withPeerDefaults(flags), inherited, rows) != nil {
				return statusError
			}
			return nil
		},
	}
	keyFlags(cmd, &flags)
	cmd.Flags().BoolVar(&inherited.Quote, "inherited-quote", false, "--quote was given for the other side, so refuse a key in quotes")
	rows.addToPeer(cmd.Flags())
	limitFlags(cmd.Flags(), &limits)
	return cmd
}

func servePeer(link *transport.Link, path string, flags records.Options, inherited records.Inherited, rows rowFlags) error {
	trimHeap()
	source, err := input.Find(path)
	if err != nil {
		return link.Refuse(err)
	}
	format, err := theirFormat(source, flags)
	if err != nil {
		return link.Refuse(err)
	}
	format.Inherited = inherited
	var theirs session.Side
	prepared := make(chan error, 1)
	go func() {
		var err error
		theirs, err = prepareTheirs(link.Context(), link, source, format, rows)
		prepared <- err
	}()
	select {
	case <-link.Context().Done(): // a pipe's read may never return
		return link.Context().Err()
	case err = <-prepared:
	}
	defer source.Close()
	if err != nil {
		return link.Refuse(err)
	}
	options := serverOptions(theirs)
	options.Origin = source.Origin()
	// A step on a large set takes seconds, which a client that has left should not cost.
	served := make(chan error, 2)
	go func() {
		_, err := link.Serve(theirs.Set, options)
		served <- err
	}()
	context.AfterFunc(link.Context(), func() {
		time.Sleep(100 * time.Millisecond) // in which a session that is over says how it went
		served <- link.Context().Err()
	})
	return <-served
}

func prepareTheirs(ctx context.Context, stream io.Writer, source *input.Source, format records.Format, rows rowFlags) (session.Side, error) {
	if rows.whole {
		return prepareTheirRows(ctx, stream, source, format, rows.Selection)
	}
	loaded, err := source.Load(ctx, format, true)
	if err != nil {
		return session.Side{}, err
	}
	return loaded.Side(), nil
}
