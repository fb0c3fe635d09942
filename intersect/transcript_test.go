package intersect

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/intersect/internal/codes/coded"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

var update = flag.Bool("update", false, "record the transcripts in testdata again")

// A scenario is a session whose moves are all given, so that its bytes depend
// on the wire format and not on the planner.
type scenario struct {
	name, about    string
	client, server [2]int // each side holds the decimal numbers in this range
	options        Options
	serverRules    string
	moves          [2][]plan.Move
}

var scenarios = []scenario{
	{
		name: "equal", about: "The hello's digest is proof enough.",
		client: [2]int{0, 40}, server: [2]int{0, 40},
	},
	{
		name: "empty", about: "A side with no candidates needs no digest.",
		server: [2]int{0, 3},
	},
	{
		name: "hits", about: "An ordered table is answered by the cells that were hit.",
		client: [2]int{0, 12}, server: [2]int{4, 300},
		options: Options{KeyRules: "lines", BitsPerSecond: 50e6, RoundTrip: 50 * time.Millisecond}, serverRules: "lines",
		moves: [2][]plan.Move{{{Kind: plan.OrderedTable, Bits: 16}}, {{Kind: plan.Hits, Digest: true}}},
	},
	{
		name: "passes", about: "The client passes the turn, and weak filters take more than one pass.",
		client: [2]int{0, 200}, server: [2]int{170, 210},
		moves: [2][]plan.Move{
			{{}, {Kind: plan.Ribbon, Bits: 2, Digest: true}, {Kind: plan.Table, Bits: 10}, {Digest: true}},
			{{Kind: plan.Table, Bits: 1}, {Kind: plan.Ribbon, Bits: 12}, {}},
		},
	},
	{
		name: "coded", about: "A coded table needs more syndromes. One in a wide field rides with its misses, and shows the rest.",
		client: [2]int{0, 500}, server: [2]int{9, 509},
		moves: [2][]plan.Move{
			{{Kind: plan.Coded, Shape: plan.Shape{Groups: 3, Width: 9, Depth: 4}}, {Digest: true}},
			{{Kind: plan.Coded, Shape: plan.Shape{Groups: 1, Width: 22, Depth: 10}}},
		},
	},
	{
		name: "invertible", about: "An invertible table is too small to decode, and the answer is a larger one.",
		client: [2]int{0, 9000}, server: [2]int{9, 9009},
		moves: [2][]plan.Move{
			{{Kind: plan.Invertible, Shape: plan.Shape{Groups: 1, Width: 24, Depth: 2}}, {Digest: true}},
			{{Kind: plan.Invertible, Shape: plan.Shape{Groups: 2, Width: 27, Depth: 8}}},
		},
	},
	{
		name: "shards", about: "A large ribbon is cut into shards.",
		client: [2]int{0, 16_400}, server: [2]int{16_390, 16_410},
		moves: [2][]plan.Move{
			{{Kind: plan.Ribbon, Bits: 1}, {Kind: plan.Hits, Digest: true}},
			{{Kind: plan.Table, Bits: 24}},
		},
	},
	{
		name: "naive", about: "Both sides send all their elements.",
		client: [2]int{7, 12}, server: [2]int{10, 14}, options: Options{Method: Naive},
	},
	{
		name: "only-theirs", about: "The server ends with the elements that the client lacks.",
		client: [2]int{7, 12}, server: [2]int{10, 14}, options: Options{OnlyTheirs: discard},
		moves: [2][]plan.Move{{{Kind: plan.Table, Bits: 12}}, {{Kind: plan.Hits, Digest: true}}},
	},
	{
		name: "paper", about: "The paper's rounds end by the cost rule, with an exchange of the candidates.",
		client: [2]int{0, 30}, server: [2]int{27, 60}, options: Options{Method: Paper, Paper: PaperOptions{Beta: 3000}},
	},
	{
		name: "stable", about: "The paper's rounds end without proof, once one has changed nothing.",
		client: [2]int{0, 12}, server: [2]int{8, 16}, options: Options{Method: Paper, Paper: PaperOptions{Stop: Stable, Q: 1}},
	},
	{
		name: "error", about: "The client gives up, and says why.",
		client: [2]int{0, 3}, server: [2]int{0, 3}, options: Options{KeyRules: "raw"}, serverRules: "lines",
	},
}

func (c *scenario) parties(t testing.TB) (client, server party) {
	return newParty(t, numbers(c.client[0], c.client[1])), newParty(t, numbers(c.server[0], c.server[1]))
}

// session goes on with `otherwise` when a side's moves have run out.
func (c *scenario) session(client, server party, otherwise func(*plan.Belief, *plan.Prices, plan.Options) plan.Move) *session {
	s := newSession(client, server, c.options, 1)
	s.machines[plan.Server].options.KeyRules = c.serverRules
	for side, m := range s.machines {
		m.choose = otherwise
		m.script(c.moves[side]...)
		m.deepen = func(_ *plan.Belief, _ *plan.Prices, k *coded.Syndromes, budget int) (int, float64) {
			if k.Depth() < 20 && 4*k.Open() <= budget {
				return 4, 0
			}
			return 0, 0.25
		}
	}
	return s
}

func (s *session) transcript() string {
	var text strings.Builder
	for i, f := range s.flights {
		steps := f.steps.String()
		switch {
		case i == len(s.flights)-1 && s.errs[f.side] != nil:
			steps = "error"
		case i < 2:
			steps = []string{"hello ", "opening "}[i] + steps
		case steps == "":
			steps = "yield"
		}
		fmt.Fprintf(&text, "\n%s: %s\n", sideNames[f.side], strings.TrimSpace(steps))
		for line := range slices.Chunk(f.bytes, 32) {
			fmt.Fprintf(&text, "\t%x\n", line)
		}
	}
	return text.String()
}

// Each side must write the recorded bytes, so each also reads the recorded ones.
func TestTranscripts(t *testing.T) {
	for _, c := range scenarios {
		t.Run(c.name, func(t *testing.T) {
			client, server := c.parties(t)
			s := c.session(client, server, func(*plan.Belief, *plan.Prices, plan.Options) plan.Move {
				t.Fatal("the scenario has too few moves")
				return plan.Move{}
			})
			if c.options.KeyRules == c.serverRules {
				s.runExact(t)
			} else {
				wantError(t, "the session", s.run(), "key rules differ")
			}
			got := "# " + c.about + "\n"
			for side, span := range [][2]int{c.client, c.server} {
				got += fmt.Sprintf("# The %s has seed %d and the decimal numbers in [%d, %d).\n",
					sideNames[side], s.machines[side].options.Seed, span[0], span[1])
			}
			got += s.transcript()

			path := filepath.Join("testdata", c.name+".txt")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if got != strings.ReplaceAll(string(want), "\r\n", "\n") {
				t.Errorf("the wire format differs from %s; if that is meant, raise the version and run with -update\n%s", path, got)
			}
		})
	}
}

func TestTranscriptsHoldEveryStep(t *testing.T) {
	var seen step
	for _, c := range scenarios {
		_, s := c.record(t)
		seen |= s.steps()
	}
	if seen|stepSketch|stepPointers != 1<<len(stepRules)-1 {
		t.Errorf("the transcripts hold only these steps: %v", seen)
	}
}

// record returns all that each side sends in the scenario.
func (c *scenario) record(t testing.TB) (sent [2][]byte, s *session) {
	client, server := c.parties(t)
	s = c.session(client, server, plan.Choose)
	_ = s.run() // one scenario ends in an error
	for _, f := range s.flights {
		sent[f.side] = append(sent[f.side], f.bytes...)
	}
	return sent, s
}
