package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/intersect"
)

// methodFlags are --method, and the flags of the paper's method.
type methodFlags struct {
	name, stop choice
	paper      intersect.PaperOptions
}

func newMethodFlags() methodFlags {
	return methodFlags{
		name: choice{words: []string{intersect.Auto: "auto", intersect.Naive: "naive", intersect.Paper: "paper"}},
		stop: choice{words: []string{intersect.Cost: "cost", intersect.Stable: "stable", intersect.Disjoint: "disjoint"}},
	}
}

func (m *methodFlags) addPaperFlags(flags *pflag.FlagSet) {
	flags.Var(&m.stop, "stop", "the rule that ends the session. Only cost is exact, and it sends the last candidates")
	flags.Float64Var(&m.paper.Alpha, "alpha", 0, "for cost, the price of hashing a candidate, in `BITS` (default: from the link)")
	flags.Float64Var(&m.paper.Beta, "beta", 0, "for cost, the price of a round, in `BITS` (default: from the link and the tables)")
	flags.Float64Var(&m.paper.Gamma, "gamma", 0, "for cost, the price of sending a key, in `BITS` (default: the mean size of MINE's)")
	flags.IntVar(&m.paper.Q, "stable-rounds", 10, "for stable, stop after `Q` rounds without a change")
	flags.Float64Var(&m.paper.C, "disjoint-factor", 3, "for disjoint, stop after `C`·log₂log₂ n rounds")
	flags.Float64Var(&m.paper.TableSize, "table-size", 1, "a table's cells, as a `MULTIPLE` of both sides' keys")
	flags.BoolVar(&m.paper.Shrink, "shrink", false, "shrink the tables as candidates are dropped")
}

// paperFlags lists the paper's flags, each with the stopping rule that it is for, if only one.
var paperFlags = []struct{ name, rule string }{
	{"stop", ""}, {"table-size", ""}, {"shrink", ""},
	{"alpha", "cost"}, {"beta", "cost"}, {"gamma", "cost"},
	{"stable-rounds", "stable"}, {"disjoint-factor", "disjoint"},
}

// check refuses a flag that would have no effect, and an answer that a rule cannot give.
func (m *methodFlags) check(flags *pflag.FlagSet, s selection) error {
	m.paper.Stop = intersect.Stop(m.stop.index)
	for _, flag := range paperFlags {
		switch {
		case !flags.Changed(flag.name):
		case m.name.String() != "paper":
			return fmt.Errorf("--%s needs --method paper", flag.name)
		case flag.rule != "" && flag.rule != m.stop.String():
			return fmt.Errorf("--%s needs --stop %s", flag.name, flag.rule)
		case flags.Lookup(flag.name).Value.String() == "0" && flag.rule != "cost":
			return fmt.Errorf("--%s cannot be 0", flag.name)
		}
	}
	// To the library zero is the default, so a price of nothing is given as next to nothing.
	const nearlyFree = 1e-300
	for name, price := range map[string]*float64{"alpha": &m.paper.Alpha, "beta": &m.paper.Beta, "gamma": &m.paper.Gamma} {
		if flags.Changed(name) && *price == 0 {
			*price = nearlyFree
		}
	}
	switch {
	case m.paper.Stop == intersect.Disjoint && (!s.quiet || s.onlyMine || s.onlyTheirs):
		return errors.New("--stop disjoint tells only whether the sets meet, so it needs -q, and neither -v nor --only-theirs")
	case m.paper.Stop == intersect.Stable && s.printsTheirs():
		return errors.New("--only-theirs needs an exact result; use --stop cost")
	}
	return m.paper.Check()
}

func (m *methodFlags) options() *intersect.Options {
	return &intersect.Options{Method: intersect.Method(m.name.index), Paper: m.paper}
}

// warnOfDoubt says so when a result is not proven.
func (m *methodFlags) warnOfDoubt(result *intersect.Result) {
	chance := fmt.Sprintf("about %.2g", result.Doubt)
	if result.Doubt < 1e-15 {
		chance = "below 1e-15"
	}
	switch {
	case result.Exact:
	case m.paper.Stop == intersect.Disjoint:
		notify("warning: it is not proven that the sets meet; the chance that this is wrong is %s", chance)
	default:
		notify("warning: the result is not proven, and may count a key as shared that is not; the chance that it is wrong is %s", chance)
	}
}
