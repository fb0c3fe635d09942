package intersect

import (
	"encoding/binary"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/workload"
	"github.com/setmeet/setmeet/intersect/internal/codes/coded"
	"github.com/setmeet/setmeet/intersect/internal/plan"
)

// These tests choose the ids themselves, as someone with time to search for elements could.

var soak = flag.Uint64("soak", 3000, "how many sessions TestSoak runs")

// partyOf returns a party that has the ids, and no elements.
func partyOf(list []ids.ID) party {
	room := append(make([]ids.ID, headerIDs, headerIDs+len(list)), list...)
	return party{set: seal(room, ids.Sort(room[headerIDs:]))}
}

// runExactOnIDs runs the session, and checks both sides' results against a plain map of the other's ids.
func (s *session) runExactOnIDs(t testing.TB) {
	t.Helper()
	seed := s.machines[plan.Client].options.Seed / 2
	if err := s.run(); err != nil {
		t.Fatalf("seed %d: %v\n%v", seed, err, s)
	}
	for side, m := range s.machines {
		theirs := make(map[ids.ID]bool, s.parties[1-side].set.Len())
		for _, id := range s.parties[1-side].set.sorted {
			theirs[id] = true
		}
		result := m.result()
		for i, id := range m.set.sorted {
			if result.SharedAt(i) != theirs[id] || ids.Bitmap(result.SharedBits()).Has(i) != theirs[id] {
				t.Fatalf("seed %d: the %s is wrong about %x\n%v", seed, sideNames[side], id, s)
			}
		}
		if !m.finished || !result.Exact || result.Common != result.shared.build().Count() {
			t.Fatalf("seed %d: the %s has not finished, or miscounts: %+v\n%v", seed, sideNames[side], result, s)
		}
	}
}

// sharePrefix gives an id the top bits of another.
func sharePrefix(id *ids.ID, other ids.ID, bits int) {
	low := ^uint64(0) >> bits
	binary.LittleEndian.PutUint64(id[:], other.Hi()&^low|id.Hi()&low)
}

// crowded returns two parties in which a stranger shares so many top bits with the id that neighbour picks.
func crowded(mine, theirs, common, bits int, seed uint64, neighbour func(all []ids.ID, i int) ids.ID) (client, server party) {
	all, _ := workload.IDs(mine+theirs-common, 0, 0, seed)
	rand.New(rand.NewPCG(seed, 5)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	for i := common; i < len(all); i++ {
		sharePrefix(&all[i], neighbour(all, i), bits)
	}
	return partyOf(all[:mine]), partyOf(slices.Concat(all[:common], all[mine:]))
}

func TestChosenIDs(t *testing.T) {
	t.Parallel()
	const n, common = 5000, 4900
	for _, c := range []struct {
		name      string
		bits      int
		neighbour func(all []ids.ID, i int) ids.ID
	}{
		{"strangers all in one group", 12, func(all []ids.ID, _ int) ids.ID { return all[0] }},
		{"strangers all in one cell", 64, func(all []ids.ID, _ int) ids.ID { return all[common] }},
		{"each stranger near a common id", 30, func(all []ids.ID, i int) ids.ID { return all[i-common] }},
		{"each stranger in a common id's cell", 64, func(all []ids.ID, i int) ids.ID { return all[i-common] }},
		{"each stranger in the cell of one of the other side's", 64, func(all []ids.ID, i int) ids.ID { return all[common+i%(n-common)] }},
	} {
		for seed := range trials(3) {
			client, server := crowded(n, n, common, c.bits, seed, c.neighbour)
			for _, link := range links[:trials(uint64(len(links)))] {
				s := newSession(client, server, link.Options, seed)
				s.runExactOnIDs(t)
				// The ids alone would take 80,000 bytes.
				s.wantRecovery(t, c.name+", on "+link.name, 30_000)
			}
		}
	}
}

func TestCodedTablesThatFailDropNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name      string
		n, common int
		move      plan.Move
	}{
		{"syndromes far over capacity", 3000, 1000, plan.Move{Kind: plan.Coded, Shape: plan.Shape{Groups: 2, Width: 14, Depth: 12}}},
		{"an invertible table far over capacity", 3000, 1000, plan.Move{Kind: plan.Invertible, Shape: plan.Shape{Groups: 2, Width: 30, Depth: 12}}},
		// With one slot in each quarter, the XOR of all the differences passes for a cell.
		{"an invertible table that decodes wrongly", 3000, 2990, plan.Move{Kind: plan.Invertible, Shape: plan.Shape{Groups: 3, Width: 30, Depth: 1}}},
	} {
		client, server := generate(t, c.n, c.n, c.common, 1)
		for _, link := range links {
			s := newSession(client, server, link.Options, 1)
			s.machines[plan.Client].script(c.move)
			s.tamper = func(f *flight) {
				if len(s.flights) == 2 && (f.steps&stepMisses != 0 || s.machines[plan.Server].count() != c.n) {
					t.Errorf("%s, on %s: it was taken for a filter", c.name, link.name)
				}
			}
			s.runExact(t)
		}
	}
}

// In the smallest field, even a spare syndrome often fails to show that a group is overfull.
func TestGroupsThatDecodeWrongly(t *testing.T) {
	t.Parallel()
	wrong := 0
	known := plans{}
	for seed := range uint64(300) {
		a, b := workload.IDs(8, 8, 3, seed)
		s := known.serve(newSession(partyOf(a), partyOf(b), Options{}, seed))
		s.machines[plan.Client].script(plan.Move{Kind: plan.Coded, Shape: plan.Shape{Groups: 1, Width: 4, Depth: 2}})
		open := false
		s.machines[plan.Server].deepen = func(*plan.Belief, *plan.Prices, *coded.Syndromes, int) (int, float64) {
			open = true
			return 0, 10
		}
		s.runExactOnIDs(t)
		if !open && s.flights[2].steps&stepMisses == 0 {
			wrong++
		}
	}
	if wrong == 0 {
		t.Error("no group decoded wrongly")
	}
}

// TestSoak runs small sessions of random legal moves. In some, one side or both has the real
// planner, and in some the strangers lie close to other ids.
func TestSoak(t *testing.T) {
	t.Parallel()
	var seen step
	for seed := range trials(*soak) {
		rng := rand.New(rand.NewPCG(seed, 6))
		mine, theirs, common := randomSizes(rng, 6)
		bits := max(0, rng.IntN(256)-191)
		client, server := crowded(mine, theirs, common, bits, seed, func(all []ids.ID, i int) ids.ID { return all[rng.IntN(i+1)] })
		s := newSession(client, server, links[rng.IntN(len(links))].Options, seed)
		planned := rng.IntN(100)
		for side, m := range s.machines {
			if planned != side && planned != 2 {
				m.chaos(rng)
			}
		}
		s.runExactOnIDs(t)
		seen |= s.steps()
		if seed%100_000 == 99_999 {
			t.Logf("%d sessions were exact", seed+1)
		}
	}
	if want := anyFilter | stepCoded | stepMore | stepSyndromes | stepInvertible | stepMisses | stepDigest | stepDone; seen != want {
		t.Errorf("these steps were taken: %v", seen)
	}
}

// A table is summed and hashed in shards, which the small sets of the other tests never fill.
func TestAnyLegalMovesAreExactAcrossShards(t *testing.T) {
	t.Parallel()
	const shardKeys = 8192
	var seen step
	for seed := range trials(20) {
		rng := rand.New(rand.NewPCG(seed, 7))
		// The sides start just above a whole number of shards, and end just below it.
		common := shardKeys*(1+rng.IntN(2)) - 1 - rng.IntN(4)
		mine := common + 5 + rng.IntN(20)
		theirs := common + 5 + rng.IntN(20)
		bits := max(0, rng.IntN(128)-63)
		client, server := crowded(mine, theirs, common, bits, seed, func(all []ids.ID, i int) ids.ID { return all[rng.IntN(i+1)] })
		s := newSession(client, server, Options{}, seed)
		for _, m := range s.machines {
			m.chaos(rng)
		}
		s.runExactOnIDs(t)
		seen |= s.steps()
	}
	if want := stepCoded | stepInvertible | stepMisses; seen&want != want {
		t.Errorf("only these steps were taken: %v", seen)
	}
}
