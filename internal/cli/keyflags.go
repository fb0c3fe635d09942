package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/wire"
)

func keyFlags(cmd *cobra.Command, f *keys.Flags) {
	flags := cmd.Flags()
	flags.BoolVar(&f.Raw, "raw", false, "a key is the exact bytes of a line, as grep sees it")
	flags.BoolVarP(&f.Zero, "zero", "z", false, "records end in NUL, not in a line feed")
	flags.BoolVarP(&f.IgnoreCase, "ignore-case", "i", false, "fold case")
	flags.BoolVar(&f.Trim, "trim", false, "ignore spaces around a key")
	flags.VarP((*columns)(&f.Key), "key", "k", "it is a table, and these columns are the key, by name or number")
	flags.StringVarP(&f.Delimiter, "delimiter", "d", "", "the `CHARACTER` between a table's cells, or tab, where it does not show")
	flags.BoolVar(&f.NoHeader, "no-header", false, "a table's first row is data")
	flags.StringVar(&f.Encoding, "encoding", "", "the `NAME` of the text's encoding, such as windows-1252")
	flags.StringVar(&f.By, "by", "", "what identifies a directory's files: `content|path|both` (default content)")
	completeWords(cmd, "by", "content", "path", "both")
	completeWords(cmd, "encoding", "windows-1252", "utf-16le", "macintosh", "shift_jis", "gbk")
	_ = cmd.RegisterFlagCompletionFunc("key", completeColumns) // fails only for an unknown flag
}

func completeWords(cmd *cobra.Command, flag string, words ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// completeColumns offers those of a table that is already on the command line.
func completeColumns(_ *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	for _, arg := range args {
		if source, err := input.Find(arg); err == nil && names == nil {
			for _, name := range source.Columns() {
				names = append(names, typed[:strings.LastIndexByte(typed, ',')+1]+wire.Printable(name))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// columns add up when the flag is repeated, where a string would keep only the last.
type columns string

func (*columns) Type() string { return "COL[,COL...]" }

func (c *columns) String() string { return string(*c) }

func (c *columns) Set(text string) error {
	if text == "" {
		return errors.New("want a column's name or number")
	}
	*c = columns(strings.TrimPrefix(string(*c)+","+text, ","))
	return nil
}

// formatFor checks the flags against what they are to read.
func formatFor(source *input.Source, f keys.Flags) (keys.Format, error) {
	if _, err := input.Decoder(f.Encoding); err != nil {
		return keys.Format{}, err
	}
	return f.Format(source.IsDir())
}

// theirFlags say how THEIRS differs from MINE.
type theirFlags struct {
	key, encoding   string
	lines, noHeader bool
}

func (t *theirFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Var((*columns)(&t.key), "their-key", "THEIRS is a table with these key columns, if not those of --key")
	_ = cmd.RegisterFlagCompletionFunc("their-key", func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completeColumns(cmd, args[min(len(args), 1):], typed)
	})
	flags.BoolVar(&t.lines, "their-lines", false, "THEIRS is a list of lines, though MINE is a table")
	flags.BoolVar(&t.noHeader, "their-no-header", false, "the first row of THEIRS is data")
	flags.StringVar(&t.encoding, "their-encoding", "", "the `NAME` of the encoding of THEIRS; --encoding is for MINE")
}

// apply returns the flags for THEIRS, which must then make the same kind of key as mine.
func (t *theirFlags) apply(f keys.Flags, mine keys.Format) (keys.Flags, error) {
	if t.lines && (t.key != "" || t.noHeader) {
		return f, errors.New("--their-lines cannot go with --their-key or --their-no-header")
	}
	f.Key, f.Encoding, f.By = cmp.Or(t.key, f.Key), t.encoding, mine.Files.String()
	// Columns that have names have a header.
	f.NoHeader = t.noHeader || f.NoHeader && strings.Trim(t.key, "0123456789, ") == ""
	if t.lines {
		f.Key, f.Delimiter, f.NoHeader = "", "", false
	}
	theirs, err := f.Format(false)
	if err != nil {
		return f, fmt.Errorf("for THEIRS, %w", err)
	}
	if t.lines && mine.Columns > 0 {
		return f, fmt.Errorf("a line is one text, and the key of MINE has %d columns: with --their-lines, name one in --key", mine.Columns)
	}
	if theirs.Columns != mine.Columns {
		count := func(f keys.Format) string { return strconv.Itoa(max(f.Columns, 1)) }
		return f, fmt.Errorf("the key of MINE has %s columns, and that of THEIRS %s: name as many in --key as in --their-key", count(mine), count(theirs))
	}
	_, err = input.Decoder(t.encoding)
	return f, err
}

// theirFormat is for the side that reads THEIRS, here or on another host.
func theirFormat(source *input.Source, f keys.Flags) (keys.Format, error) {
	switch {
	case source.IsDir() && f.By == "":
		return keys.Format{}, fmt.Errorf("%s is a directory, whose files are compared --by content, path or both, so MINE must be a directory too", source.Name)
	case !source.IsDir() && f.By != "":
		return keys.Format{}, fmt.Errorf("%s is not a directory, but MINE is one, whose files are compared --by %s", source.Name, f.By)
	}
	format, err := formatFor(source, f)
	format.Theirs = true
	return format, err
}
