package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/transport"
)

const serveHelp = `Serve sets for others to intersect with, at http://HOST:PORT/v1/sets/NAME.
Each NAME=PATH is a file of lines, read once at the start under the key flags.

Every flag has a variable: --listen is SETMEET_LISTEN, and so on.`

func serveCommand() *cobra.Command {
	var config api.Config
	var format keys.Lines
	var limits transport.Limits
	cmd := &cobra.Command{
		Use:     "serve [flags] [NAME=PATH...]",
		Short:   "Serve sets over HTTP",
		Long:    serveHelp,
		Example: "  setmeet serve uk=/usr/share/dict/british-english",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := fromEnvironment(cmd.Flags(), flagNames(cmd.Flags())...); err != nil {
				return err
			}
			if err := format.Check(); err != nil {
				return err
			}
			if config.Files, err = parseFiles(args); err != nil {
				return err
			}
			config.KeyRules, config.Zero = format.Descriptor(), format.Zero
			config.Timeout, config.MaxTime = cmp.Or(limits.Silence, -1), cmp.Or(limits.Total, -1)
			return serve(cmd, config)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&config.Listen, "listen", "127.0.0.1:8080", "the `ADDR` to listen on; port 0 picks one")
	flags.StringVar(&config.Token, "token", "", "its bearer may do everything; without one, only this machine may")
	keyFlags(flags, &format)
	limitFlags(flags, &limits)
	return cmd
}

func flagNames(flags *pflag.FlagSet) (names []string) {
	flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

func parseFiles(args []string) (map[string]string, error) {
	files := map[string]string{}
	for _, arg := range args {
		name, path, _ := strings.Cut(arg, "=")
		switch {
		case path == "":
			return nil, fmt.Errorf("%s: want NAME=PATH, such as words=/usr/share/dict/words", arg)
		case files[name] != "":
			return nil, fmt.Errorf("the name %q is given twice", name)
		}
		files[name] = path
	}
	return files, nil
}

func serve(cmd *cobra.Command, config api.Config) error {
	config.Logger = slog.New(slog.NewTextHandler(os.Stderr, nil))
	server, err := api.New(cmd.Context(), config)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Fprintln(os.Stderr, "listening on", server.URL())
	return server.Run(ctx)
}
