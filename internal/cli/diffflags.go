package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/internal/diff"
)

func addColumnFlags(flags *pflag.FlagSet, columns *diff.Selection) {
	flags.Var((*columnList)(&columns.Only), "columns", "compare only these columns of two tables, besides the key")
	flags.Var((*columnList)(&columns.Ignored), "ignore-columns", "do not compare these columns; either side may lack them")
}

// A columnList is a flag whose columns add up when it is given again.
type columnList string

func (*columnList) Type() string { return "COL[,COL...]" }

func (c *columnList) String() string { return string(*c) }

func (c *columnList) Set(text string) error {
	if text == "" {
		return errors.New("want a column's name or number")
	}
	if *c != "" {
		*c += ","
	}
	*c += columnList(text)
	return nil
}

// rowFlags have a peer serve a table's whole rows, and not its keys.
type rowFlags struct {
	whole bool
	diff.Selection
}

func (r *rowFlags) addToPeer(flags *pflag.FlagSet) {
	flags.BoolVar(&r.whole, "rows", false, "send the table's columns, and then serve its whole rows")
	flags.BoolVar(&r.Trim, "trim-cells", false, "with --rows, ignore white space around every cell")
	addColumnFlags(flags, &r.Selection)
}

// rowWords is what addToPeer parses.
func rowWords(columns diff.Selection) []string {
	words := []string{"--rows=true"}
	if columns.Trim {
		words = append(words, "--trim-cells=true")
	}
	if columns.Only != "" {
		words = append(words, "--columns="+columns.Only)
	}
	if columns.Ignored != "" {
		words = append(words, "--ignore-columns="+columns.Ignored)
	}
	return words
}
