package records

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// recordsOf reads a text through a reader of the caller's. A record that has no key is marked.
func recordsOf(format Format, text string, through func(Reader) Reader, note func(*Batch)) (found []string, err error) {
	reader, err := format.Open(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	err = Scan(through(reader), func(*Batch) {}, func(b *Batch) error {
		note(b)
		b.Each(make([]uint32, len(b.Records)), func(record []byte, index int) {
			if index < 0 {
				found = append(found, noKey)
			}
			found = append(found, string(record))
		})
		return nil
	})
	return found, err
}

func TestAnOutlineGivesTheSameRecords(t *testing.T) {
	t.Parallel()
	kinds := []struct {
		options    Options
		name, head string
		rows       []string
	}{
		{Options{}, "a.txt", "", []string{"pear", " Äpfel ", "", "\ufefffig"}},
		{Options{Raw: true}, "a.txt", "", []string{"pear", "", "a\rb"}},
		{Options{Key: "a"}, "a.csv", "a,b\n", []string{"1,2", ",3", "\"x\ry\",4", "", "a,b"}},
		{Options{Key: "a"}, "a.jsonl", "", []string{`{"a":1}`, `{"a":null}`, ""}},
	}
	ends := []string{"\n", "\r\n", "\r", "\r\r", "\r\r\n"}
	for _, kind := range kinds {
		format, err := formatOf(kind.options, kind.name)
		if err != nil {
			t.Fatal(err)
		}
		spared := 0
		for seed := range uint64(500) {
			rng := rand.New(rand.NewPCG(seed, 0))
			text := kind.head + kind.rows[0] + "\n"
			// A few inputs have several batches, with a record that is too long for an outline in one of them.
			if seed < 2 {
				many := strings.Repeat(kind.rows[0]+"\n", batchSize/len(kind.rows[0]))
				text += many + strings.Repeat(" ", 1<<16-len(kind.rows[0])-int(seed)) + kind.rows[0] + "\n" + many
			}
			for range rng.IntN(4) {
				text += kind.rows[rng.IntN(len(kind.rows))] + ends[rng.IntN(len(ends))]
			}
			var outline Outline
			want, err := recordsOf(format, text, func(r Reader) Reader { return r }, outline.Note)
			if err != nil {
				continue
			}
			got, err := recordsOf(format, text, outline.Follow, func(b *Batch) {
				if len(b.Keys) == 0 {
					spared++
				}
			})
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%s, seed %d: got %.200q and %v", kind.name, seed, got[max(len(got)-5, 0):], err)
			}
		}
		if spared < 100 {
			t.Errorf("%s: only %d batches were not split again", kind.name, spared)
		}
	}
}
