package cli

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/wire"
)

// keyFlags adds a flag for each option that says how to read an input.
func keyFlags(cmd *cobra.Command, options *records.Options) {
	for _, option := range records.AllOptions {
		flag := addOptionFlag(cmd, optionValue{option, options}, option.Name, option.Short, option.Doc)
		setHeading(flag, option.Topic)
	}
	setHeading(cmd.Flags().VarPF(globFile{options}, "exclude-from", "", "as --exclude, for each line of this local file"), "Directories")
	_ = cmd.RegisterFlagCompletionFunc("key", completeColumns) // This fails only for an unknown flag.
}

// theirFlags adds the flags that say how THEIRS differs from MINE.
func theirFlags(cmd *cobra.Command, options *records.Options) {
	for _, option := range records.AllOptions {
		if option.Their != "" {
			flag := addOptionFlag(cmd, optionValue{option, options}, "their-"+option.Name, "", option.Their)
			setHeading(flag, "Where THEIRS differs")
		}
	}
	_ = cmd.RegisterFlagCompletionFunc("their-key", func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return completeColumns(cmd, args[min(len(args), 1):], typed)
	})
}

func addOptionFlag(cmd *cobra.Command, value optionValue, name, short, usage string) *pflag.Flag {
	flag := cmd.Flags().VarPF(value, name, short, usage)
	switch option := value.option; {
	case option.Kind == reflect.Bool:
		flag.NoOptDefVal = "true"
	case len(option.Choices) > 0:
		completeWords(cmd, name, option.Choices...)
	case option.Name == "encoding":
		completeWords(cmd, name, "windows-1252", "utf-16le", "macintosh", "shift_jis", "gbk")
	}
	return flag
}

// An optionValue is the pflag.Value of one field of the options.
type optionValue struct {
	option  records.Option
	options *records.Options
}

func (v optionValue) Set(text string) error { return v.option.Set(v.options, text) }

func (v optionValue) String() string {
	zero := map[reflect.Kind]string{reflect.Bool: "false", reflect.Int: "0"}
	return cmp.Or(v.option.Get(v.options), zero[v.option.Kind])
}

func (v optionValue) Type() string {
	return cmp.Or(v.option.Value, strings.Join(v.option.Choices, "|"), "bool")
}

func completeWords(cmd *cobra.Command, flag string, words ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp))
}

// completeColumns offers those of a table that is already on the command line.
func completeColumns(_ *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndexByte(typed, ',')+1]
	for _, arg := range args {
		if source, err := input.Find(arg); err == nil && names == nil {
			for _, name := range source.Columns() {
				names = append(names, earlier+wire.Printable(name))
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
