package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/internal/wire"
)

const setsExamples = `  setmeet sets put -i http://127.0.0.1:8080/v1/sets/known addresses.txt
  setmeet intersect -v new.txt http://127.0.0.1:8080/v1/sets/known | setmeet sets add http://127.0.0.1:8080/v1/sets/known -
  setmeet sets pull http://127.0.0.1:8080/v1/sets/known copy.txt
  setmeet sets ls http://127.0.0.1:8080`

// A setCall is one run of a `setmeet sets` command.
type setCall struct {
	options                       client.Options
	flags                         records.Options
	public, shareKeys, allowEmpty bool
	fenced                        client.Condition
	explicitFence                 bool // explicitFence is set if the fence came from --fence, and not from the environment.

	client *client.Client
	name   string // empty for the server as a whole
	// path is FILE as it was given. Its source is nil for a pull, whose file may not exist yet.
	path   string
	source *input.Source
}

func setsCommand() *cobra.Command {
	s := &setCall{options: client.Options{Timeout: transport.DefaultLimits.Silence}}
	sets := group("sets", "Store, fetch and list sets on a server")
	sets.Long = sets.Short + ". URL is http(s)://HOST/v1/sets/NAME, and FILE may be - for standard input."
	sets.Example = setsExamples
	add := func(use, short string, run func(context.Context) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: operands(len(strings.Fields(use)) - 1)}
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			label, err := s.parse(cmd, args)
			if err != nil {
				return err
			}
			if err := run(cmd.Context()); err != nil {
				return fmt.Errorf("%s: %w", label, err)
			}
			return nil
		}
		cmd.Flags().SortFlags = false
		sets.AddCommand(cmd)
		return cmd
	}
	put := add("put URL FILE", "Create or replace a set from a file or a directory", s.put)
	keyFlags(put, &s.flags)
	put.Flags().BoolVar(&s.public, "public", false, "let anyone intersect with it, on a server run with --public")
	put.Flags().BoolVar(&s.shareKeys, "share-keys", false, "let whoever may intersect with it also get its keys")
	extend := add("add URL FILE", "Add a file's or a directory's keys to a set, under the set's key rules", s.add)
	keyFlags(extend, &s.flags)
	reduce := add("remove URL FILE", "Remove a file's or a directory's keys from a set", s.remove)
	keyFlags(reduce, &s.flags)
	push := add("push URL FILE", "Make a set equal to a file or a directory, sending only the difference", s.push)
	keyFlags(push, &s.flags)
	for _, replace := range []*cobra.Command{put, push} {
		replace.Flags().BoolVar(&s.allowEmpty, "allow-empty", false, "let a file that has no keys replace a set that has some")
	}
	keyFlags(add("pull URL FILE", "Make the list in a file equal to a set, fetching only the difference", s.pull), &s.flags)
	keyFlags(add("get URL", "Print a set's keys", s.get), &s.flags)
	rm := add("rm URL", "Delete a set", func(ctx context.Context) error { return s.client.Delete(ctx, s.name, s.fenced) })
	for _, write := range []*cobra.Command{put, extend, reduce, push, rm} {
		write.Flags().StringVar(&s.fenced.Lock, "lock", "", "the `NAME` of the lock that --fence is from, or SETMEET_LOCK")
		write.Flags().Uint64Var(&s.fenced.Fence, "fence", 0, "write only if the set has had no fence above `N`, or SETMEET_FENCE")
	}
	add("ls SERVER", "List a server's sets, or describe the one that a URL names", s.list)
	tokenFlag(sets.PersistentFlags(), &s.options.Token)
	timeoutFlag(sets.PersistentFlags(), &s.options.Timeout)
	return sets
}

// parse returns the URL as messages may show it.
func (s *setCall) parse(cmd *cobra.Command, args []string) (label string, err error) {
	if err := fromEnvironment(cmd.Flags(), "token"); err != nil {
		return "", err
	}
	if err := s.parseFence(cmd); err != nil {
		return "", err
	}
	u, err := parseSetURL(args[0])
	if err != nil && cmd.Name() == "ls" {
		u, err = parseServerURL(args[0])
	}
	if err != nil {
		return "", err
	}
	label = u.Redacted()
	if last := strings.LastIndex(u.Path, "/v1/sets/"); last >= 0 {
		s.name = u.Path[last+len("/v1/sets/"):]
		u.Path = u.Path[:last]
	}
	if len(args) > 1 {
		s.path = args[1]
	}
	if len(args) > 1 && cmd.Name() != "pull" {
		if s.source, err = findLocal(args[1]); err != nil {
			return "", err
		}
	}
	s.options.Timeout = cmp.Or(s.options.Timeout, -1)
	s.client, err = client.New(u.String(), s.options)
	if err != nil {
		return "", err
	}
	if err := s.keepFenceAtHome(cmd.Context(), u); err != nil {
		return "", fmt.Errorf("%s: %w", label, err)
	}
	return label, nil
}

func parseServerURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("a server's URL looks like http://HOST:PORT")
	}
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/v1/sets")
	return u, nil
}

// get prints nothing until it has every key, and so is never a slow reader either.
func (s *setCall) get(ctx context.Context) error {
	if s.flags != (records.Options{Zero: s.flags.Zero}) {
		if err := s.checkRules(ctx); err != nil {
			return err
		}
	}
	elements, err := s.client.Elements(ctx, s.name, s.flags.Zero)
	if err != nil {
		return err
	}
	defer elements.Close()
	spool, err := input.NewSpool()
	if err != nil {
		return err
	}
	defer spool.Close()
	size, err := io.Copy(struct{ io.Writer }{spool}, elements) // its Write explains a full disk
	if err != nil {
		return err
	}
	out := recordWriter()
	_, err = io.Copy(out, io.NewSectionReader(spool, 0, size))
	return cmp.Or(err, out.Close())
}

// checkRules refuses key flags that the set was not made with.
func (s *setCall) checkRules(ctx context.Context) error {
	format, err := s.flags.Format(records.Input{})
	if err != nil {
		return err
	}
	set, err := s.client.Describe(ctx, s.name)
	if err != nil {
		return err
	}
	_, err = format.AsListOf(set.KeyRules)
	return err
}

func (s *setCall) list(ctx context.Context) (err error) {
	sets := make([]client.Set, 1)
	if s.name != "" {
		sets[0], err = s.client.Describe(ctx, s.name)
	} else {
		sets, err = s.client.List(ctx)
	}
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(stdout{}, 0, 0, 2, ' ', 0)
	for _, set := range sets {
		cells := []string{set.Name, fmt.Sprint(set.Count), set.KeyRules, set.Modified.Format(time.RFC3339), "private"}
		switch {
		case set.Error != "":
			cells = []string{set.Name, "-", "-", "-", set.Error}
		case set.ReadOnly:
			cells[4] = "read-only"
		case set.Public:
			cells[4] = "public"
		}
		if set.ShareKeys {
			cells[4] += ", shares keys"
		}
		for i := range cells {
			cells[i] = wire.Printable(cells[i])
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) // it writes only in Flush
	}
	return table.Flush()
}
