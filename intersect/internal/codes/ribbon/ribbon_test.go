package ribbon

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/wire"
	"github.com/setmeet/setmeet/internal/workload"
)

// tightest is the least limit that a session puts on a filter's members.
const tightest = 1 << 16

// send returns the filter of the members as a peer reads it, and its bytes.
func send(t *testing.T, members []ids.ID, r int, seed ids.Seed) (*Filter, int64) {
	t.Helper()
	var stream bytes.Buffer
	out, in := wire.NewWriter(&stream), wire.NewReader(&stream)
	Build(ids.All(members), r, seed).Write(out)
	_ = out.End()
	in.Begin()
	f := Read(in, seed, max(len(members), tightest))
	if in.More() || in.Err() != nil {
		t.Fatalf("%d members at %d bits: error %v, or bytes left over", len(members), r, in.Err())
	}
	if got := passing(f, members); got != len(members) {
		t.Fatalf("only %d of %d members pass at %d bits", got, len(members), r)
	}
	return f, out.Written()
}

func passing(f *Filter, list []ids.ID) int {
	all := ids.All(list)
	passed := all.Marked(f.Test(all))
	return passed.Len()
}

func TestEverySmallSize(t *testing.T) {
	_, strangers := workload.IDs(0, 2000, 0, 1000)
	for _, r := range []int{1, 2, 5, 8, 20, MaxBits} {
		if testing.Short() && r != 5 {
			continue
		}
		const sizes = 300
		total, expected := 0, math.Ldexp(float64(len(strangers)), -r)
		for n := range sizes {
			members, _ := workload.IDs(n, 0, 0, uint64(n))
			f, _ := send(t, members, r, ids.Seed{uint64(n), uint64(r)})
			got := passing(f, strangers)
			if n == 0 && got > 0 || float64(got) > 4*expected+5 {
				t.Errorf("%d members at %d bits pass %d strangers, want about %.0f", n, r, got, expected)
			}
			total += got
		}
		if float64(total) > 1.15*sizes*expected+3 {
			t.Errorf("%d bits pass %d strangers in all, want about %.0f", r, total, sizes*expected)
		}
	}
}

func TestADependentRowBringsANewSalt(t *testing.T) {
	salted := 0
	for seed := range uint64(500) {
		members, _ := workload.IDs(10, 0, 0, seed)
		if f, _ := send(t, members, 1, ids.Seed{seed, 1}); f.shards[0].salt > 0 {
			salted++
		}
	}
	// Ten rows in fifteen slots are dependent about one time in twenty.
	if salted == 0 || salted > 50 {
		t.Errorf("%d of 500 builds were salted", salted)
	}
}

func TestLargeFilters(t *testing.T) {
	for _, c := range []struct{ n, r int }{
		{1000, 7}, {shardMembers - 1, 1}, {shardMembers - 1, 10}, {shardMembers, 3}, {tightest, MaxBits}, {100_000, 6},
	} {
		if testing.Short() && c.n > shardMembers {
			continue
		}
		members, strangers := workload.IDs(c.n, 100_000, 0, 1)
		f, size := send(t, members, c.r, ids.Seed{1, 2})
		got, want := float64(passing(f, strangers)), f.PassRate()*float64(len(strangers))
		if math.Abs(got-want) > 0.05*want+4*math.Sqrt(want) {
			t.Errorf("%+v: %.0f strangers pass, want about %.0f", c, got, want)
		}
		if overhead := float64(8*size) / float64(c.n*c.r); overhead > 1.14 {
			t.Errorf("%+v: takes %.3f times r bits a member", c, overhead)
		}
	}
}

func TestIDsThatShareTheirHighWord(t *testing.T) {
	members, strangers := workload.IDs(3*shardMembers, 10_000, 0, 1)
	for _, list := range [][]ids.ID{members, strangers} {
		for i := range list {
			clear(list[i][:8])
		}
	}
	f, _ := send(t, ids.Sort(members), 6, ids.Seed{1, 2})
	if got := passing(f, ids.Sort(strangers)); got > 250 {
		t.Errorf("%d strangers pass, want about 156", got)
	}
}

func TestReadRejects(t *testing.T) {
	for payload, want := range map[string]string{
		"\x00":                         "bits of 0",
		"\x31":                         "bits of 49",
		"\x08\x14":                     "shard bits of 20",
		"\x08\x00\xff\xff\xff\xff\x0f": "shard size",
		"\x08\x00\x80\x80\x20abc":      "stops short",
	} {
		in := wire.NewReader(bytes.NewReader(wire.AppendFrame(nil, wire.Last, []byte(payload))))
		in.Begin()
		if Read(in, ids.Seed{}, tightest); in.Err() == nil || !strings.Contains(in.Err().Error(), want) {
			t.Errorf("%q: got error %v, want %q", payload, in.Err(), want)
		}
	}
}
