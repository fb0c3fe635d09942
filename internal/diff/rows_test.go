package diff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/records"
)

func TestTables(t *testing.T) {
	t.Parallel()
	byID := records.Options{Key: "id"}
	headerless := records.Options{Key: "1", NoHeader: true}
	cases := map[string]struct {
		job
		want string
	}{
		"empty cells are equal, however they are written": {
			job{mine: "id,a,b\n1,,\n2,x\n", theirs: "id,a,b,,\n1,\"\"\n2,x,,,\n", options: byID}, ""},
		"cells do not run together": {
			job{mine: "id,a,b\n1,x,\n", theirs: "id,a,b\n1,,x\n", options: byID},
			"changed      id=1  a=x -> \"\"  b=\"\" -> x\n"},
		"accents and line ends are equal, and so is space around a key": {
			job{mine: "id,a\n 1 ,\"caf\u00e9\r\nx\"\r\n", theirs: "id,a\n1,\"cafe\u0301\nx\"\n", options: byID}, ""},
		"exact bytes": {
			job{mine: "id,a\n1,\u00e9\n", theirs: "id,a\n1,e\u0301\n", options: records.Options{Key: "id", Raw: true}},
			"changed      id=1  a=\u00e9 -> e\u0301\n"},
		"a row twice and once": {
			job{mine: "id,a\n1,x\n2,y\n", theirs: "id,a\n1,x\n2,y\n1,x\n", options: byID},
			"only theirs  id=1  a=x  (copy 2 of this row)\n"},
		"a key that a shared row has too": {
			job{mine: "id,a\n1,x\n1,y\n", theirs: "id,a\n1,x\n1,z\n", options: byID},
			"only mine    id=1  a=y  (repeated key)\nonly theirs  id=1  a=z  (repeated key)\n"},
		"empty keys are not paired": {
			job{mine: "id,a\n,x\n,y\n", theirs: "id,a\n,x\n,z\n", options: byID},
			"only mine    id=\"\"  a=y  (empty key)\nonly theirs  id=\"\"  a=z  (empty key)\n"},
		"ignoring case shows the cells as they are": {
			job{mine: "id,a,b\nA,X,p\nB,X,p\n", theirs: "id,a,b\na,x,p\nb,x,Q\n", options: records.Options{Key: "id", IgnoreCase: true}},
			"changed      id=B  b=p -> Q\n"},
		"keys of other names and places": {
			job{mine: "a,id,n\nx,1,2\n", theirs: "m,uid,a\n2,1,y\n", options: records.Options{Key: "id,n"}, theirOptions: &records.Options{Key: "uid,m"}},
			"changed      id=1 n=2  a=x -> y\n"},
		"names that differ only in case stay apart": {
			job{mine: "id,a,A\n1,x,y\n", theirs: "id,A,a\n1,y,x\n", options: byID}, ""},
		"a name twice": {
			job{mine: "id,a,a\n1,x,y\n", theirs: "a,id,a\nx,1,z\n", options: byID},
			"changed      id=1  a#3=y -> z\n"},
		"cells beyond the header": {
			job{mine: "id,a\n1,x,y\n", theirs: "a,id\nx,1\n", options: records.Options{Key: "id", Ragged: true}},
			"changed      id=1  #extra1=y -> \"\"\n"},
		"a column with no name on both sides": {
			job{mine: ",id,a\n0,1,x\n", theirs: ",id,a\n7,1,x\n", options: byID},
			"changed      id=1  #1=0 -> 7\n"},
		"a column with no name that only mine has": {
			job{mine: ",id,a\n0,1,x\n", theirs: "id,a\n1,x\n", options: byID},
			`the columns differ: only MINE has "#1", which has no name and holds "0"; leave such columns out with --ignore-columns`},
		"a column with no name that only theirs has": {
			job{mine: "id,a\n1,x\n", theirs: ",id,a\n0,1,x\n", options: byID},
			`the columns differ: only THEIRS has "#1", which has no name and holds "0"; leave such columns out with --ignore-columns`},
		"that column ignored": {
			job{mine: "id,a\n1,x\n", theirs: ",id,a\n0,1,x\n", options: byID, selection: Selection{Ignored: "#1"}}, ""},
		"the key ignored": {
			job{mine: "id,a\n", theirs: "id,a\n", options: byID, selection: Selection{Ignored: "id"}},
			`the column "id" is part of the key; --ignore-columns is for the others`},
		"one side without a header": {
			job{mine: "id,a,b\n1,x,y\n", theirs: "1,x,z\n", options: byID, theirOptions: &headerless},
			"changed      id=1  b=y -> z\n"},
		"a field that is always null is as good as missing": {
			job{mine: `{"id":1,"a":null,"c":1}`, theirs: `{"id":1,"b":null,"c":2}`, options: byID},
			"changed      id=1  c=1 -> 2\n"},
		"a field that is always null is still a column": {
			job{mine: `{"id":1,"a":null}`, theirs: "id,a\n1,x\n", options: byID},
			"changed      id=1  a=\"\" -> x\n"},
		"a field that only one side fills": {
			job{mine: `{"id":1}`, theirs: `{"id":1,"a":null}` + "\n" + `{"id":2,"a":0}`, options: byID},
			`the columns differ: only THEIRS has "a"; leave such columns out with --ignore-columns`},
		"an object that is null until far into the file": {
			job{mine: lateObject(1), theirs: lateObject(2), options: byID, selection: Selection{Only: "a"}},
			"changed      id=2  a.b=1 -> 2\n"},
		"an object ignored": {
			job{mine: `{"id":1,"a":{"b":1,"c":{"d":1}},"ab":1}`, theirs: `{"id":1,"A":{"b":2},"ab":2}`, options: byID, selection: Selection{Ignored: "a"}},
			"changed      id=1  ab=1 -> 2\n"},
		"a column ignored whose name begins another's": {
			job{mine: "id,a,a.1\n1,x,x\n", theirs: "id,a,a.1\n1,y,y\n", options: byID, selection: Selection{Ignored: "a"}},
			"changed      id=1  a.1=x -> y\n"},
		"two fields with one path": {
			job{mine: `{"id":1,"a":{"b":1},"a.b":3}`, theirs: `{"id":1,"a":{"b":2},"a.b":3}`, options: byID},
			`a row has two fields named "a.b"; rename one, or leave both out with --ignore-columns`},
		"those fields ignored": {
			job{mine: `{"id":1,"a":1,"a":3}`, theirs: `{"id":1,"a":2}`, options: byID, selection: Selection{Ignored: "a"}}, ""},
		"a header that was imported as a row": {
			job{mine: "id,a\n1,x\n", theirs: "id,a\nid,a\n1,x\n", options: byID},
			"only theirs  id=id  a=a\n"},
		"that row on both sides": {
			job{mine: "id,a\n1,x\nid,a\n2,y\nid,a", theirs: "a,id\na,id\nx,1\nz,2\n", options: byID},
			"changed      id=2  a=y -> z\nonly mine    id=id  a=a  (copy 2 of this row)\n"},
		"mine with nothing at all": {
			job{mine: "", theirs: "1,x\n", options: headerless}, "only theirs  1=1  2=x\n"},
		"theirs with nothing at all": {
			job{mine: "1,x\n", theirs: "", options: headerless}, "only mine    1=1  2=x\n"},
	}
	for name, c := range cases {
		if got := c.printed(); got != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}

// lateObject returns JSON Lines whose only object lies beyond the head that a reader looks at first.
func lateObject(value int) string {
	return `{"id":1,"a":null}` + strings.Repeat(strings.Repeat(" ", 1<<10)+"\n", 2<<10) + fmt.Sprintf(`{"id":2,"a":{"b":%d}}`, value)
}

// slowDiff compares rows of "key,value" in the obvious way, in lower case.
func slowDiff(mine, theirs []string) (changes []string, same int64) {
	type group struct{ mine, theirs []string }
	groups := map[string]group{}
	for i, row := range slices.Concat(mine, theirs) {
		row = strings.ToLower(row)
		key, _, _ := strings.Cut(row, ",")
		g := groups[key]
		if i < len(mine) {
			g.mine = append(g.mine, row)
		} else {
			g.theirs = append(g.theirs, row)
		}
		groups[key] = g
	}
	for key, g := range groups {
		if key != "" && len(g.mine) == 1 && len(g.theirs) == 1 && g.mine[0] != g.theirs[0] {
			changes = append(changes, "changed "+g.mine[0]+" "+g.theirs[0])
			continue
		}
		for _, row := range g.mine {
			if at := slices.Index(g.theirs, row); at >= 0 {
				g.theirs = slices.Delete(g.theirs, at, at+1)
				same++
			} else {
				changes = append(changes, "only_mine "+row)
			}
		}
		for _, row := range g.theirs {
			changes = append(changes, "only_theirs "+row)
		}
	}
	slices.Sort(changes)
	return changes, same
}

func TestRandomTablesDifferAsTheSlowWaySays(t *testing.T) {
	t.Parallel()
	var spills uint64
	seeds, largeSeeds := uint64(200), uint64(4)
	if testing.Short() {
		seeds, largeSeeds = 40, 1
	}
	for seed := range seeds {
		random := rand.New(rand.NewPCG(seed, 0))
		size := random.IntN(60)
		if seed < largeSeeds {
			size = 30_000 // This takes several batches.
		}
		j := job{options: records.Options{Key: "id", IgnoreCase: seed%2 == 0}}
		letters := "abcabc"
		if j.options.IgnoreCase {
			letters = "abcABC"
		}
		var sides [2][]string
		for side := range sides {
			for range random.IntN(size + 1) {
				key := ""
				if random.IntN(20) > 0 {
					key = fmt.Sprintf("%c%d", letters[random.IntN(6)], random.IntN(1+size/4))
				}
				sides[side] = append(sides[side], fmt.Sprintf("%s,value %c", key, letters[random.IntN(6)]))
			}
		}
		j.mine = "id,a\n" + strings.Join(sides[0], "\n")
		j.theirs = "id,a\n" + strings.Join(sides[1], "\n")
		j.storage = Storage{MemoryMax: random.IntN(1 + 100*size), NewSpill: func() (Spill, error) {
			spills++
			return &memorySpill{}, nil
		}}
		comparison, _, err := j.compare()
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		same, err := comparison.Changes(func(c *Change) error {
			change := c.Kind.String()
			for _, row := range [][]Cell{c.Mine, c.Theirs} {
				if len(row) > 0 {
					change += strings.ToLower(fmt.Sprintf(" %s,%s", row[0].Value, row[1].Value))
				}
			}
			got = append(got, change)
			return nil
		})
		slices.Sort(got)
		want, wantSame := slowDiff(sides[0], sides[1])
		if err != nil || same != wantSame || !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %d and %.40q, %v; want %d and %.40q", seed, same, got[:min(len(got), 50)], err, wantSame, want[:min(len(want), 50)])
		}
	}
	if spills < seeds/10 || spills > seeds*9/10 {
		t.Errorf("%d of the %d have spilled", spills, seeds)
	}
}

func TestLittleCrossesBesidesTheirOddRows(t *testing.T) {
	if testing.Short() {
		t.Skip("only counts bytes, on large tables")
	}
	t.Parallel()
	const rows, changedEvery = 100_000, 1000
	var mine, theirs strings.Builder
	oddSize := 0
	for i := range rows {
		row := fmt.Sprintf("%d,user%d@example.com,free\n", i, i)
		mine.WriteString(row)
		if i%changedEvery == 0 {
			row = strings.Replace(row, "free", "paid", 1)
			oddSize += len(row)
		}
		theirs.WriteString(row)
	}
	const header = "id,email,plan\n"
	_, traffic, err := job{mine: header + mine.String(), theirs: header + theirs.String(), options: records.Options{Key: "id"}}.compare()
	if beyond := traffic - int64(oddSize); err != nil || beyond > 3000 {
		t.Errorf("%d bytes beyond the rows, %v", beyond, err)
	}
}
