package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/internal/bitrate"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/transport"
)

func limitFlags(flags *pflag.FlagSet, limits *transport.Limits) {
	*limits = transport.DefaultLimits
	timeoutFlag(flags, &limits.Silence)
	flags.Var((*timeLimit)(&limits.Total), "max-time", "give up on a session that has not ended after this long; 0 never does")
}

func timeoutFlag(flags *pflag.FlagSet, silence *time.Duration) {
	flags.Var((*timeLimit)(silence), "timeout", "give up on a peer that shows no sign of life for this long; 0 never does")
}

// tokenFlag adds the flags with which a command and a server know each other: --token and --ca-cert.
func tokenFlag(flags *pflag.FlagSet, token *string) {
	flags.StringVar(token, "token", "", "the server's access `TOKEN`; SETMEET_TOKEN keeps it out of the process list")
	flags.String(caCertFlag, "", "also trust the authority whose certificate is in `FILE`, for HTTPS; or set SETMEET_CA_CERT")
}

const caCertFlag = "ca-cert"

// applyCACert runs before every command, and acts on --ca-cert for those that have it.
func applyCACert(cmd *cobra.Command, _ []string) error {
	flag := cmd.Flags().Lookup(caCertFlag)
	if flag == nil {
		return nil
	}
	if err := fromEnvironment(cmd.Flags(), caCertFlag); err != nil {
		return err
	}
	path := flag.Value.String()
	if path == "" {
		return nil
	}
	if err := transport.Trust(path); err != nil {
		return fmt.Errorf("%s: %w; check --ca-cert and SETMEET_CA_CERT", path, input.Cause(err))
	}
	return nil
}

// fromEnvironment gives the named flags, unless they were set, the value of
// their SETMEET_ variable. That happens after parsing, so no help shows a secret.
func fromEnvironment(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		variable := "SETMEET_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flags.Changed(name) {
			if err := flags.Set(name, value); err != nil {
				return fmt.Errorf("%s: %w", variable, err)
			}
		}
	}
	return nil
}

// A timeLimit is a duration that may not be negative.
type timeLimit time.Duration

func (*timeLimit) Type() string { return "duration" }

func (t *timeLimit) String() string { return time.Duration(*t).String() }

func (t *timeLimit) Set(text string) error {
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 {
		return errors.New("want a time with its unit, such as 30s or 5m")
	}
	*t = timeLimit(d)
	return nil
}

// A byteSize is a positive size with any unit, such as 500MB.
type byteSize int64

func (*byteSize) Type() string { return "size" }

func (s *byteSize) String() string {
	if *s == 0 {
		return "" // The help then shows no default.
	}
	return humanize.IBytes(uint64(*s))
}

func (s *byteSize) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n == 0 || n > 1<<62 {
		return errors.New("want a size such as 500MB or 2GiB")
	}
	*s = byteSize(n)
	return nil
}

// A choice is one of a list of words, by default the first.
type choice struct {
	words []string
	index int
}

func (c *choice) Type() string { return strings.Join(c.words, "|") }

func (c *choice) String() string { return c.words[c.index] }

func (c *choice) Set(word string) error {
	index := slices.Index(c.words, word)
	if index < 0 {
		return fmt.Errorf("want %s", english.WordSeries(c.words, "or"))
	}
	c.index = index
	return nil
}

// A bandwidth is a rate as it was typed, and its value.
type bandwidth struct {
	text          string
	bitsPerSecond int64
}

func (*bandwidth) Type() string { return "rate" }

func (b *bandwidth) String() string { return b.text }

func (b *bandwidth) Set(text string) error {
	rate, err := bitrate.Parse(text)
	if err != nil {
		return err
	}
	*b = bandwidth{text, rate}
	return nil
}
