package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// headingKey is the annotation that holds the heading under which the help lists a flag.
const headingKey = "heading"

// underHeading lists under a heading the flags that were added since the last one.
func underHeading(flags *pflag.FlagSet, heading string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[headingKey] == nil {
			setHeading(flag, heading)
		}
	})
}

func setHeading(flag *pflag.Flag, heading string) {
	flag.Annotations = map[string][]string{headingKey: {heading}}
}

// useHeadings has the help of a command, and of those under it, group their flags.
func useHeadings(root *cobra.Command) {
	const ungrouped = "Flags:\n{{.LocalFlags.FlagUsages"
	cobra.AddTemplateFunc("groupedFlags", groupedFlags)
	root.SetUsageTemplate(strings.Replace(root.UsageTemplate(), ungrouped, "{{groupedFlags .LocalFlags", 1))
}

// groupedFlags returns the groups in the order of their first flags, after those with no heading.
func groupedFlags(flags *pflag.FlagSet) string {
	const noHeading = "Flags"
	headings := []string{noHeading}
	groups := map[string]*pflag.FlagSet{}
	flags.VisitAll(func(flag *pflag.Flag) {
		heading := cmp.Or(strings.Join(flag.Annotations[headingKey], ""), noHeading)
		if groups[heading] == nil {
			groups[heading] = &pflag.FlagSet{}
			if heading != noHeading {
				headings = append(headings, heading)
			}
		}
		groups[heading].AddFlag(flag)
	})
	var sections []string
	for _, heading := range headings {
		if group := groups[heading]; group != nil {
			sections = append(sections, heading+":\n"+group.FlagUsages())
		}
	}
	return strings.Join(sections, "\n")
}
