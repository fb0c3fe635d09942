package cli

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/transport"
)

const serveHelp = `Serve sets for others to intersect with, at http://HOST:PORT/v1/sets/NAME.
Uploaded sets are kept in the data directory. Each NAME=PATH is a file or a directory
served as a read-only set, read once at the start under the key flags. Members of a lock
meet at /v1/locks/NAME.

Without --token, --read-token or --public, it serves only this machine.

Every flag has a variable: --listen is SETMEET_LISTEN, and so on.`

func serveCommand() *cobra.Command {
	config := api.Config{
		Listen: rest.DefaultListen, MaxUpload: rest.DefaultMaxUpload, MaxKeys: rest.DefaultMaxKeys, MaxSessions: rest.DefaultMaxSessions, Grace: rest.DefaultGrace,
	}
	var format records.Options
	var limits transport.Limits
	cmd := &cobra.Command{
		Use:     "serve [flags] [NAME=PATH...]",
		Short:   "Serve sets over HTTP",
		Long:    serveHelp,
		Example: "  setmeet serve uk=/usr/share/dict/british-english\n  SETMEET_TOKEN=… setmeet serve --listen :8080 --data /srv/setmeet",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := fromEnvironment(cmd.Flags(), flagNames(cmd.Flags())...); err != nil {
				return err
			}
			if err := refuseBlanks(cmd.Flags()); err != nil {
				return err
			}
			if config.Files, err = parseFiles(args); err != nil {
				return err
			}
			config.Format = client.Format(format)
			config.Timeout, config.MaxTime = cmp.Or(limits.Silence, -1), cmp.Or(limits.Total, -1)
			config.Grace = cmp.Or(config.Grace, -1)
			return serve(cmd, config)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&config.Listen, "listen", config.Listen, "the `ADDR` to listen on; port 0 picks one")
	flags.StringVar(&config.Data, "data", "", "keep sets in `DIR` (default: setmeet in the user's data directory)")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "serve HTTPS with the certificate in this PEM `FILE`")
	flags.StringVar(&config.TLSKey, "tls-key", "", "the certificate's key, in a PEM `FILE`")
	flags.StringVar(&config.Token, "token", "", "its bearer may do everything")
	flags.StringVar(&config.ReadToken, "read-token", "", "its bearer may intersect with any set")
	flags.BoolVar(&config.Public, "public", false, "anyone may intersect with sets marked public or given as NAME=PATH, and join locks named demo-*")
	flags.StringSliceVar(&config.AllowOrigins, "allow-origin", nil, "pages from `ORIGIN` may call the API")
	flags.StringSliceVar(&config.AllowHosts, "allow-host", nil, "accept this Host `NAME` from a reverse proxy")
	natsFlags(flags, (*cluster.Config)(&config.NATS))
	keyFlags(cmd, &format)
	flags.Var((*byteSize)(&config.MaxUpload), "max-upload", "the largest upload, after decompression")
	flags.Int64Var(&config.MaxKeys, "max-keys", config.MaxKeys, "the most keys in a stored set or an upload")
	flags.IntVar(&config.MaxSessions, "max-sessions", config.MaxSessions, "the most sessions at once, and the most writes")
	limitFlags(flags, &limits)
	flags.Var((*timeLimit)(&config.Grace), "grace", "how long work under way may go on after SIGTERM or Ctrl-C")
	return cmd
}

// refuseBlanks catches what the server would take for "use the default", such as
// --token "$UNSET".
func refuseBlanks(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		if value := f.Value.String(); value == "" || value == "0" && strings.HasPrefix(f.Name, "max-") {
			err = fmt.Errorf("--%s cannot be %s", f.Name, cmp.Or(value, "empty"))
		}
	})
	return err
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
	trimHeap()
	config.Logger = slog.New(slog.NewTextHandler(os.Stderr, nil))
	config.Program, _ = os.Executable() // failing that, by its name
	server, err := api.New(cmd.Context(), config)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	fmt.Fprintln(os.Stderr, "listening on", server.URL())
	return server.Run(ctx)
}
