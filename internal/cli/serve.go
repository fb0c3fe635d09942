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
	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/transport"
)

const serveHelp = `Serve sets for others to intersect with, and locks for them to take.

A set is at http://HOST:PORT/v1/sets/NAME, and a lock is at /v1/locks/NAME. Uploaded sets
are kept in the data directory. Each NAME=PATH serves a file or a directory as a read-only
set. It is read once, at the start, as the flags for keys, text, tables and
directories say.

Without --token, --read-token or --public, the server serves only this machine.

Every flag can also be set by a variable: --listen is SETMEET_LISTEN, and so on.`

const serveExamples = `  setmeet serve uk=/usr/share/dict/british-english
  SETMEET_TOKEN=… setmeet serve --listen :8080 --data /srv/setmeet`

func serveCommand() *cobra.Command {
	config := api.Config{
		Listen:      rest.DefaultListen,
		MaxUpload:   rest.DefaultMaxUpload,
		MaxKeys:     rest.DefaultMaxKeys,
		MaxSessions: rest.DefaultMaxSessions,
		Grace:       rest.DefaultGrace,

		MaxRooms:     rest.DefaultMaxRooms,
		MaxRoomBytes: rest.DefaultMaxRoomBytes,
		RoomExpiry:   rest.DefaultRoomExpiry,
	}
	var format records.Options
	var limits transport.Limits
	var external []string
	cmd := &cobra.Command{
		Use:     "serve [flags] [NAME=PATH...]",
		Short:   "Serve sets and locks over HTTP",
		Long:    serveHelp,
		Example: serveExamples,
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
			if config.External, err = bench.ParseExternal(external); err != nil {
				return err
			}
			config.Format = client.Format(format)
			// A flag's 0 means none, which a Config spells as a negative time.
			config.Timeout = cmp.Or(limits.Silence, -1)
			config.MaxTime = cmp.Or(limits.Total, -1)
			config.Grace = cmp.Or(config.Grace, -1)
			return serve(cmd, config)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&config.Listen, "listen", config.Listen, "listen on this `HOST:PORT`; port 0 picks a free one")
	flags.StringVar(&config.Data, "data", "", "keep sets in `DIR` (default: setmeet in the user's data directory)")
	flags.StringVar(&config.TLSCert, "tls-cert", "", "serve HTTPS with the certificate in this PEM `FILE`")
	flags.StringVar(&config.TLSKey, "tls-key", "", "read the certificate's key from this PEM `FILE`")
	flags.StringVar(&config.Token, "token", "", "let whoever has this `TOKEN` do everything")
	flags.StringVar(&config.ReadToken, "read-token", "", "let whoever has this `TOKEN` list and intersect with any set, open rooms, and read reports, locks' status and metrics")
	flags.BoolVar(&config.Public, "public", false, "let anyone intersect with sets marked public or given as NAME=PATH, open rooms, and join locks named demo-*")
	flags.StringSliceVar(&config.AllowOrigins, "allow-origin", nil, "let pages from this `ORIGIN` call the API")
	flags.StringSliceVar(&config.AllowHosts, "allow-host", nil, "accept this Host `NAME` from a reverse proxy")
	flags.StringArrayVar(&external, "external", nil, "let benchmarks name a program as a method: `NAME=COMMAND`, which may be repeated")
	natsFlags(flags, (*cluster.Config)(&config.NATS))
	keyFlags(cmd, &format)
	flags.Var((*byteSize)(&config.MaxUpload), "max-upload", "refuse an upload that is larger than this after decompression")
	flags.Int64Var(&config.MaxKeys, "max-keys", config.MaxKeys, "refuse a stored set or an upload that has more keys than this")
	flags.IntVar(&config.MaxSessions, "max-sessions", config.MaxSessions, "allow this many intersections and downloads at once, and as many writes")
	flags.IntVar(&config.MaxRooms, "max-rooms", config.MaxRooms, "allow this many rooms at once")
	flags.Var((*byteSize)(&config.MaxRoomBytes), "max-room-bytes", "end a room that has passed on more than this")
	flags.Var((*timeLimit)(&config.RoomExpiry), "room-expiry", "close a room whose guest has not come after this long")
	limitFlags(flags, &limits)
	flags.Lookup("max-time").Usage = "end a session, a download or a room's meeting after this long; 0 never does"
	flags.Var((*timeLimit)(&config.Grace), "grace", "let work under way go on for this long after SIGTERM or Ctrl-C")
	return cmd
}

// refuseBlanks catches what the server would take for "use the default", such as
// --token "$UNSET".
func refuseBlanks(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(f *pflag.Flag) {
		switch value := f.Value.String(); {
		case value == "":
			err = fmt.Errorf("--%s cannot be empty", f.Name)
		case value == "0" && strings.HasPrefix(f.Name, "max-"), value == "0s" && f.Name == "room-expiry":
			err = fmt.Errorf("--%s cannot be 0", f.Name)
		}
	})
	return err
}

func flagNames(flags *pflag.FlagSet) (names []string) {
	flags.VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return names
}

// parseFiles reads the NAME=PATH operands.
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
	config.Program, _ = os.Executable() // If this fails, the server looks on the PATH.
	server, err := api.New(cmd.Context(), config)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	fmt.Fprintln(os.Stderr, "listening on", server.URL())
	return server.Run(ctx)
}
