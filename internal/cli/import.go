package cli

import (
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

func natsFlags(flags *pflag.FlagSet, config *cluster.Config) {
	*config = config.WithDefaults()
	flags.StringVar(&config.URL, "nats", "", "share everything with other servers through the NATS at this `URL`, or several between commas")
	flags.StringVar(&config.Creds, "nats-creds", "", "a NATS credentials `FILE`; a user and password, or a token, go in the URL")
	flags.StringVar(&config.NKey, "nats-nkey", "", "a NATS seed `FILE`")
	flags.StringVar(&config.TLSCA, "nats-tls-ca", "", "trust the authority in this PEM `FILE` for NATS")
	flags.StringVar(&config.TLSCert, "nats-tls-cert", "", "show NATS the certificate in this PEM `FILE`")
	flags.StringVar(&config.TLSKey, "nats-tls-key", "", "that certificate's key, in a PEM `FILE`")
	flags.StringVar(&config.Name, "nats-name", config.Name, "the `NAME` of the buckets and subjects; servers with the same one are a cluster")
	flags.IntVar(&config.Replicas, "nats-replicas", 0, "how many NATS nodes keep a new cluster's data (default: 3, or 1 on a lone node)")
	flags.Var((*byteSize)(&config.MaxBytes), "nats-max-bytes", "the most that sets and runs may take in NATS; keep it below the nodes' own limit")
	flags.DurationVar(&config.Lease, "nats-lease", config.Lease, "how long a silent server keeps its locks and its run")
	flags.DurationVar(&config.Collect, "nats-collect", config.Collect, "how often to remove old versions and abandoned uploads")
}

func importCommand() *cobra.Command {
	var config cluster.Config
	cmd := &cobra.Command{
		Use:   "import --nats URL DIR",
		Short: "Copy a stopped server's data directory into a cluster",
		Long: "Copy the sets, fences, lock epochs and runs of a stopped server's data directory into a cluster.\n" +
			"It replaces nothing there and leaves the directory as it is, so it can be run again if it is cut off.",
		Args: operands(1),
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
	return cmd
}

func importData(cmd *cobra.Command, config cluster.Config, dir string) error {
	if _, err := os.Stat(filepath.Join(dir, "sets")); err != nil {
		return fmt.Errorf("%s is not a server's data directory: %w", dir, input.Cause(err))
	}
	from, err := store.Open(dir, 1)
	if err != nil {
		return fmt.Errorf("cannot use the data directory %s: %w", dir, input.Cause(err))
	}
	defer from.Close()
	to, err := cluster.Connect(cmd.Context(), config, slog.New(slog.NewTextHandler(os.Stderr, nil)))
	if err != nil {
		return err
	}
	defer to.Close()

	// Before the fences, which would refuse the grants of a lock that began anew.
	locks, err := from.LockNames()
	if err != nil {
		return err
	}
	for _, name := range locks {
		record, err := from.LoadLock(name)
		if err == nil {
			err = lockserver.Import(cmd.Context(), to, name, record)
		}
		if err != nil {
			return err
		}
	}
	sets := 0
	ran, err := runqueue.Import(cmd.Context(), from, to)
	if err != nil {
		return err
	}
	if err := from.CopyTo(cmd.Context(), to, func(set store.Info) {
		sets++
		notify("%s: %s %s", set.Name, humanize.Comma(int64(set.Count)), english.PluralWord(set.Count, "key", ""))
	}); err != nil {
		return err
	}
	notify("the cluster has the directory's %s, %s and %s", english.Plural(sets, "set", ""), english.Plural(len(locks), "lock", ""), english.Plural(ran, "run", ""))
	return nil
}
