package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/intersect"
)

// methodFlags are --method, and those of the paper's.
type methodFlags struct {
	name, stop choice
	paper      intersect.PaperOptions
}

func (m *methodFlags) addFlags(flags *pflag.FlagSet) {
	m.name.words = []string{intersect.Auto: "auto", intersect.Naive: "naive", intersect.Paper: "paper"}
	m.stop.words = []string{intersect.Cost: "cost", intersect.Stable: "stable", intersect.Disjoint: "disjoint"}
	flags.Var(&m.name, "method", "naive sends all the keys; paper is Kurtz and Manber's algorithm as published")
	flags.Var(&m.stop, "stop", "paper: the stopping rule. Only cost is exact, and it sends the last candidates")
	flags.Float64Var(&m.paper.Alpha, "alpha", 0, "cost rule: the price of hashing a candidate, in `BITS` (default: from the link)")
	flags.Float64Var(&m.paper.Beta, "beta", 0, "cost rule: the price of a round, in `BITS` (default: from the link and the tables)")
	flags.Float64Var(&m.paper.Gamma, "gamma", 0, "cost rule: the price of sending a key, in `BITS` (default: my keys' mean size)")
	flags.IntVar(&m.paper.Q, "stable-rounds", 10, "stable rule: stop after `Q` rounds without a change")
	flags.Float64Var(&m.paper.C, "disjoint-factor", 3, "disjoint rule: stop after `C`·log₂log₂ n rounds")
	flags.Float64Var(&m.paper.TableSize, "table-size", 1, "paper: a table's cells, as a `MULTIPLE` of both sides' keys")
	flags.BoolVar(&m.paper.Shrink, "shrink", false, "paper: shrink the tables with the candidates")
}

// check refuses a flag that would have no effect, and an answer that a rule cannot give.
func (m *methodFlags) check(flags *pflag.FlagSet, s selection) error {
	m.paper.Stop = intersect.Stop(m.stop.index)
	for _, flag := range [][2]string{
		{"stop"}, {"table-size"}, {"shrink"}, {"alpha", "cost"}, {"beta", "cost"}, {"gamma", "cost"},
		{"stable-rounds", "stable"}, {"disjoint-factor", "disjoint"},
	} {
		switch name, rule := flag[0], flag[1]; {
		case !flags.Changed(name):
		case m.name.String() != "paper":
			return fmt.Errorf("--%s needs --method paper", name)
		case rule != "" && rule != m.stop.String():
			return fmt.Errorf("--%s needs --stop %s", name, rule)
		case flags.Lookup(name).Value.String() == "0" && rule != "cost":
			return fmt.Errorf("--%s cannot be 0", name)
		}
	}
	// To the library, zero is the default.
	for name, price := range map[string]*float64{"alpha": &m.paper.Alpha, "beta": &m.paper.Beta, "gamma": &m.paper.Gamma} {
		if flags.Changed(name) && *price == 0 {
			*price = 1e-300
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

// keyBits is the mean size of a key on the wire.
func keyBits(mine *input.Records) float64 {
	return 8 * float64(mine.KeyBytes) / float64(max(mine.Count, 1))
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
