package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

const inviteHelp = `Open a room on SERVER, print its link to standard error, and wait for one guest. Then
print the records of FILE whose key the guest has too, as intersect does.

The guest gives the link as THEIRS to intersect or diff, or opens it in a browser. It
needs no token, and adopts this side's key rules. Nothing is uploaded or stored.

Each side learns which of its own keys the other has, and how many the other has in all.
The other side and the server can also test guesses at your keys. With --share-keys the
guest may fetch your keys and, for a diff, a table's whole rows or a directory's paths.

The exit status is 0 if a record was selected, 1 if none was, and 2 on an error.`

const inviteExamples = `  setmeet invite https://sets.example.com ids.txt
  setmeet invite --key email -i https://sets.example.com customers.csv
  setmeet invite -q --share-keys https://sets.example.com ~/site`

// A hosting is one run of `setmeet invite`.
type hosting struct {
	*intersection
	shareKeys bool
}

func inviteCommand() *cobra.Command {
	h := &hosting{intersection: newIntersection()}
	cmd := &cobra.Command{
		Use:     "invite [flags] SERVER FILE",
		Short:   "Print a link with which someone else can intersect with FILE",
		Long:    inviteHelp,
		Example: inviteExamples,
		Args:    operands(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := errors.Join(fromEnvironment(cmd.Flags(), "token"), h.parse(args))
			if err != nil {
				return err
			}
			return h.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVarP(&h.onlyMine, "only-mine", "v", false, "print the records whose key the guest lacks")
	h.addPrintFlags(flags)
	h.addStatsFlags(flags)
	keyFlags(cmd, &h.keyFlags)
	flags.BoolVar(&h.shareKeys, "share-keys", false, "let the guest fetch your keys and, for a diff, whole rows or files' paths")
	limitFlags(flags, &h.limits)
	tokenFlag(flags, &h.token)
	underHeading(flags, "The link")
	return cmd
}

func (h *hosting) parse(args []string) error {
	server, err := url.Parse(args[0])
	if err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Host == "" ||
		server.RawQuery != "" || server.Fragment != "" || setPath.MatchString(server.Path) || roomPath.MatchString(server.Path) {
		return errors.New("SERVER comes first, and looks like http://HOST:PORT")
	}
	h.theirs = operand{name: server.Redacted(), url: server}
	h.mine, err = findLocal(args[1])
	if err != nil {
		return err
	}
	if h.keyFlags.By != "" && !h.mine.IsDir() {
		return fmt.Errorf("--by is for directories, and %s is none", h.mine.Name)
	}
	if h.mine.Is(h.statsFile) {
		return fmt.Errorf("--stats-json %s would overwrite an input", h.statsFile)
	}
	h.format, err = h.mine.Format(h.keyFlags, false)
	if err == nil {
		h.format, err = h.format.WithOwnRules()
	}
	return err
}

func (h *hosting) run(ctx context.Context) error {
	trimHeap()
	h.meter = startMeter(h.mine)
	defer h.meter.end()
	// A wrong address or token shows before the input is read, and a wrong input before there is a link.
	host, err := transport.DialRooms(ctx, transport.HTTPClient, h.theirs.url, h.token, h.limits)
	if err != nil {
		return h.blame(err)
	}
	m := &meeting{hangUp: host.Close}
	h.format.KeysOnly = (h.count || h.quiet) && !h.shareKeys
	mine := inBackground(func() (*input.Records, error) { return h.mine.LoadIndexed(ctx, h.format) })
	if err := h.await(m, mine, host.Link, func() error { return nil }); err != nil {
		return err
	}
	defer h.mine.Close()

	terms := h.terms(m.mine)
	if err := h.invite(host, terms); err != nil {
		return h.blame(host.Close(err))
	}
	start := time.Now()
	h.theirs.name = "the room at " + h.theirs.url.Host
	result, err := h.serve(host, m.mine.Side())
	if err != nil {
		return h.blame(host.Close(err))
	}
	if !result.Exact {
		return host.Close(errors.New("the guest chose a --stop rule that proves nothing, so there is no result to print"))
	}
	h.method.name.index = int(result.Method)
	h.serveDiff(ctx, host, m.mine, terms)
	out := &output{selection: h.selection, end: h.keyFlags.End()}
	return h.conclude(m, result, out, start)
}

// terms offer whole records only where keys are less than that, and the user has not chosen so.
func (h *hosting) terms(mine *input.Records) transport.Terms {
	hasMore := h.keyFlags.Key != "" || h.format.Files == keys.ByContent && h.keyFlags.By == ""
	return transport.Terms{
		KeyRules:     h.format.Descriptor(),
		KeyColumns:   mine.Header.KeyColumns,
		SharesKeys:   h.shareKeys,
		WholeRecords: h.shareKeys && hasMore,
	}
}

// invite prints the link, and returns when the guest has come.
func (h *hosting) invite(host *transport.Host, terms transport.Terms) error {
	room, expires, err := host.Invite(terms)
	if err != nil {
		return err
	}
	wipeBar()
	fmt.Fprintln(os.Stderr, "invite:", room)
	notify("the link serves one guest, until %s", expires.Local().Format("15:04 MST on 2 January"))
	tellWhatIsLearned("guest", h.whatIsShared(terms))
	if len(terms.KeyColumns) > 0 {
		notify("both are told the key's headings: %s", strings.Join(terms.KeyColumns, ", "))
	}
	h.meter.begin("", "waiting for the guest")
	return host.AwaitGuest()
}

func (h *hosting) whatIsShared(terms transport.Terms) string {
	switch {
	case terms.WholeRecords && h.mine.IsDir():
		return "the guest may fetch your files' hashes and paths, which the server then sees too"
	case terms.WholeRecords:
		return "the guest may fetch your keys and whole rows, which the server then sees too"
	case terms.SharesKeys:
		return "the guest may fetch your keys, which the server then sees too"
	}
	return keysStay
}

// serve plays this side of one session.
func (h *hosting) serve(host *transport.Host, side session.Side) (*intersect.Result, error) {
	if !h.shareKeys {
		side = session.Side{Set: side.Set, KeyRules: side.KeyRules}
	}
	options := serverOptions(side)
	options.OnMessage = h.showMessages()
	return intersect.Serve(host, side.Set, options)
}
