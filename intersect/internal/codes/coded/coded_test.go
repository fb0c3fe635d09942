package coded

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/internal/workload"
)

func cross(t *testing.T, write func(*wire.Writer), read func(*wire.Reader)) {
	t.Helper()
	var stream bytes.Buffer
	out, in := wire.NewWriter(&stream), wire.NewReader(&stream)
	write(out)
	_ = out.End()
	in.Begin()
	read(in)
	if in.More() || in.Err() != nil {
		t.Fatalf("error %v, or bytes left over", in.Err())
	}
}

// membersOf returns the ids among so many others, which are dropped.
func membersOf(list []ids.ID, others int, seed uint64) Members {
	extra, _ := workload.IDs(others, 0, 0, seed)
	m := Members{All: ids.All(ids.Sort(slices.Concat(list, extra)))}
	for i := range m.All.Len() {
		if _, found := slices.BinarySearchFunc(extra, *m.All.At(i), ids.Compare); found {
			m.Dropped = append(m.Dropped, uint32(i))
		}
	}
	return m
}

func listOf(m Members) (list []ids.ID) {
	for i := range m.All.Len() {
		if _, dropped := slices.BinarySearch(m.Dropped, uint32(i)); !dropped {
			list = append(list, *m.All.At(i))
		}
	}
	return list
}

// plainTable is the table as a map.
func plainTable(list []ids.ID, cells uint64) map[uint64]bool {
	table := map[uint64]bool{}
	for _, id := range list {
		table[ids.Scale(id.Hi(), cells)] = true
	}
	return table
}

// checkFilters holds a decoded table and its misses to what plain tables of the same size would pass.
func checkFilters(t *testing.T, sender, receiver *Table) {
	t.Helper()
	cross(t, sender.WriteHash, receiver.ReadHash)
	var passed [2]Members
	var ok bool
	passed[1], ok = receiver.Prove()
	if !ok {
		t.Fatal("the decoded table is not the sender's")
	}
	cross(t, receiver.WriteMisses, func(r *wire.Reader) { passed[0] = sender.ReadMisses(r) })
	lists := [2][]ids.ID{listOf(sender.members), listOf(receiver.members)}
	for side, list := range lists {
		theirs := plainTable(lists[1-side], sender.Cells())
		want := slices.DeleteFunc(slices.Clone(list), func(id ids.ID) bool { return !theirs[ids.Scale(id.Hi(), sender.Cells())] })
		if got := listOf(passed[side]); !slices.Equal(got, want) {
			t.Errorf("side %d keeps %d ids, which are not the %d that pass", side, len(got), len(want))
		}
	}
}

func TestSyndromesGiveThePlainTable(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		mine, theirs, common int
		groups, width        int
		depths               []int // each but the last leaves some group open
	}{
		{0, 0, 0, 1, 4, []int{1}},
		{0, 1, 0, 3, 4, []int{2}},
		{500, 500, 500, 7, 9, []int{2}},
		{500, 500, 480, 1, 9, []int{40}}, // most cells have several ids
		{20_000, 20_100, 19_900, 25, 12, []int{10, 1, 3, 20}},
		{20_000, 20_000, 19_940, 1, 16, []int{70, 58}},
		{20_000, 20_000, 19_940, 5, 18, []int{9, 6, 30}},
		{20_000, 20_000, 19_990, 1, 32, []int{7, 13}},
	} {
		a, b := workload.IDs(c.mine, c.theirs, c.common, 1)
		sender := NewSyndromes(membersOf(a, c.mine/7, 2), len(a), c.groups, c.width)
		receiver := NewSyndromes(membersOf(b, 3, 3), len(a), c.groups, c.width)
		mine, theirs := plainTable(a, sender.Cells()), plainTable(b, sender.Cells())
		either := maps.Clone(mine)
		maps.Copy(either, theirs)
		loads := make([]int, c.groups)
		for cell := range either {
			if mine[cell] != theirs[cell] {
				loads[cell/sender.groupCells]++
			}
		}
		for i, depth := range c.depths {
			cross(t, func(w *wire.Writer) { sender.Write(w, depth) }, func(r *wire.Reader) { receiver.Read(r, depth) })
			cross(t, receiver.WriteOpen, sender.ReadOpen)
			var overfull []uint64
			for group, load := range loads {
				if load > Capacity(receiver.Depth(), c.groups) {
					overfull = append(overfull, uint64(group))
				}
			}
			if !slices.Equal(sender.open, overfull) || (sender.Open() == 0) != (i == len(c.depths)-1) {
				t.Fatalf("%+v: groups %v are open at depth %d, want %v", c, sender.open, sender.Depth(), overfull)
			}
		}
		checkFilters(t, &sender.Table, &receiver.Table)
	}
}

func TestInvertibleTablesGiveThePlainTable(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ mine, theirs, common, groups, width, quarter int }{
		{0, 0, 0, 1, 1, 1},
		{0, 1, 0, 3, 4, 1},
		{500, 500, 480, 1, 9, 20}, // most cells have several ids
		{20_000, 20_100, 19_900, 1, WidthMax, 120},
		{20_000, 20_000, 17_000, 4, 30, 540},
		{20_000, 20_000, 19_999, 1, 40, QuarterMax},
	} {
		a, b := workload.IDs(c.mine, c.theirs, c.common, 1)
		sender := NewInvertible(membersOf(a, 3, 2), len(a), c.groups, c.width, c.quarter, ids.Seed{1, 2})
		receiver := NewInvertible(membersOf(b, c.theirs/7, 3), len(a), c.groups, c.width, c.quarter, ids.Seed{1, 2})
		cross(t, sender.Write, func(r *wire.Reader) {
			if !receiver.Read(r) {
				t.Fatalf("%+v does not decode", c)
			}
		})
		checkFilters(t, &sender.Table, &receiver.Table)
	}
}

func TestAnOverfullTableTellsItsLoad(t *testing.T) {
	const d = 3000
	a, _ := workload.IDs(d, 0, 0, 1)
	sender := NewInvertible(Members{All: ids.All(a)}, d, 1, 40, d/4, ids.Seed{})
	receiver := NewInvertible(Members{}, d, 1, 40, d/4, ids.Seed{})
	cross(t, sender.Write, func(r *wire.Reader) {
		if receiver.Read(r) {
			t.Error("it decodes")
		}
	})
	if got := receiver.Estimate(); got < 0.85*d || got > 1.15*d {
		t.Errorf("the estimate is %.0f, want about %d", got, d)
	}
}

func TestATableThatIsOneCellOffIsNotProven(t *testing.T) {
	a, _ := workload.IDs(3*shardKeys, 0, 0, 1)
	members := Members{All: ids.All(a)}
	sender := newTable(members, len(a), 3, 1<<20)
	_, boundary := part(sender.Cells(), len(sender.shards), 0)
	for _, cell := range []uint64{0, boundary - 1, boundary, sender.Cells() - 1, ids.Scale(a[99].Hi(), sender.Cells())} {
		receiver := newTable(members, len(a), 3, 1<<20)
		receiver.difference = []uint64{cell}
		cross(t, sender.WriteHash, receiver.ReadHash)
		if passed, ok := receiver.Prove(); ok || passed.Len() != len(a) {
			t.Errorf("with cell %d flipped, it is proven or drops an id", cell)
		}
	}
}

// Slots that no set has can hand the same cell back and forth.
func TestPeelingAnySlotsEnds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		table := NewInvertible(Members{}, 0, 1, 1+rng.IntN(8), 1+rng.IntN(8), ids.Seed{rng.Uint64()})
		slots := make([]uint64, table.groupSlots())
		for i := range slots {
			slots[i] = rng.Uint64N(table.groupCells+1) * rng.Uint64N(2)
		}
		var queue []uint32
		cells := table.peel(slots, &queue, 0)
		if len(queue) > 9*len(slots) || len(cells) > 0 && slices.Max(cells) >= table.Cells() {
			t.Fatalf("%d slots took %d visits, and gave the cells %v of %d", len(slots), len(queue), cells, table.Cells())
		}
	}
}
