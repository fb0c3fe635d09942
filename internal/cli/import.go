package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/lock/lockserver"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/runqueue"
	"github.com/setmeet/setmeet/internal/server/store"
)

// natsFlags adds the flags that say how to reach a cluster.
func natsFlags(flags *pflag.FlagSet, config *cluster.Config) {
	*config = config.WithDefaults()
	flags.StringVar(&config.URL, "nats", "", "share everything with other servers through the NATS at this `URL`, or several between commas")
	flags.StringVar(&config.Creds, "nats-creds", "", "log in to NATS with this credentials `FILE`; a user and password, or a token, go in the URL")
	flags.StringVar(&config.NKey, "nats-nkey", "", "log in to NATS with the seed in this `FILE`")
	flags.StringVar(&config.TLSCA, "nats-tls-ca", "", "trust the authority in this PEM `FILE` for NATS")
	flags.StringVar(&config.TLSCert, "nats-tls-cert", "", "show NATS the certificate in this PEM `FILE`")
	flags.StringVar(&config.TLSKey, "nats-tls-key", "", "read that certificate's key from this PEM `FILE`")
	flags.StringVar(&config.Name, "nats-name", config.Name, "use this `NAME` for the buckets and subjects; servers with the same one are a cluster")
	flags.IntVar(&config.Replicas, "nats-replicas", 0, "keep a new cluster's data on this many NATS nodes (default: 3, or 1 on a lone node or leaf)")
	flags.Var((*byteSize)(&config.MaxBytes), "nats-max-bytes", "let sets and runs take at most this much in NATS; keep it below the nodes' own limit")
	flags.DurationVar(&config.Lease, "nats-lease", config.Lease, "take over a server's locks and run once it has been silent for this long")
	flags.DurationVar(&config.Collect, "nats-collect", config.Collect, "remove old versions and abandoned uploads this often")
}

func importCommand() *cobra.Command {
	var config cluster.Config
	cmd := &cobra.Command{
		Use:   "import --nats URL DIR",
		Short: "Copy a stopped server's data directory into a cluster",
		Long: "Copy the sets, fences, lock epochs and runs of a stopped server's data directory into a cluster.\n" +
			"It replaces nothing there and leaves the directory as it is, so it can be run again if it is cut off.",
		Example: "  setmeet import --nats nats://127.0.0.1:4222 ~/.local/share/setmeet",
		Args:    operands(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := fromEnvironment(cmd.Flags(), flagNames(cmd.Flags())...); err != nil {
				return err
			}
			if config.URL == "" {
				return usageError(cmd, errors.New("want --nats"))
			}
			return importData(cmd, config, args[0])
		},
	}
	cmd.Flags().SortFlags = false
	natsFlags(cmd.Flags(), &config)
	cmd.Flags().Lookup("nats").Usage = "copy into the cluster on the NATS at this `URL`, or several between commas"
	return cmd
}

func importData(cmd *cobra.Command, config cluster.Config, dir string) error {
	if _, err := os.Stat(filepath.Join(dir, "sets")); err != nil {
		return fmt.Errorf("%s is not a server's data directory: %w", dir, input.Cause(err))
	}
	from, err := store.Open(dir, 1) // The limit on keys is only for writes.
	if err != nil {
		return fmt.Errorf("cannot use the data directory %s: %w", dir, input.Cause(err))
	}
	defer from.Close()
	to, err := cluster.Connect(cmd.Context(), config, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if err != nil {
		return err
	}
	defer to.Close()

	// The locks must come before the sets' fences, which would refuse the grants of a lock that began anew.
	locks, err := importLocks(cmd.Context(), from, to)
	if err != nil {
		return err
	}
	runs, err := runqueue.Import(cmd.Context(), from, to)
	if err != nil {
		return err
	}
	sets := 0
	err = from.CopyTo(cmd.Context(), to, func(set store.Info, deleted bool) {
		if deleted {
			notify("%s: deleted from the cluster since it was imported, and left so", set.Name)
			return
		}
		sets++
		notify("%s: %s %s", set.Name, humanize.Comma(int64(set.Count)), english.PluralWord(set.Count, "key", ""))
	})
	if err != nil {
		return err
	}
	notify("the cluster has the directory's %s, %s and %s",
		english.Plural(sets, "set", ""), english.Plural(locks, "lock", ""), english.Plural(runs, "run", ""))
	return nil
}

// importLocks returns how many locks the directory has.
func importLocks(ctx context.Context, from *store.Store, to *cluster.Cluster) (int, error) {
	names, err := from.LockNames()
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		record, err := from.LoadLock(name)
		if err != nil {
			return 0, err
		}
		if err := lockserver.Import(ctx, to, name, record); err != nil {
			return 0, err
		}
	}
	return len(names), nil
}
