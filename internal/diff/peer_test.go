package diff

import (
	"bytes"
	"io"
	"testing"

	"github.com/setmeet/setmeet/internal/records"
)

// FuzzPeer gives a comparison a heading and two elements from a peer that may be broken.
func FuzzPeer(f *testing.F) {
	for _, heading := range []Heading{
		{names: []string{"a", "id", ""}, key: []int{1}},
		{names: []string{"", ""}, key: []int{0}, headerless: true},
		{names: []string{"id"}, key: []int{5}},
		{},
	} {
		var message bytes.Buffer
		if err := heading.Send(&message); err != nil {
			f.Fatal(err)
		}
		f.Add(message.Bytes(), []byte("\x00\x011\x01x"), []byte("\x00"))
		f.Add(message.Bytes(), []byte("\x07\x011\x00\x00\x01y"), []byte("\x00\x09cut"))
	}
	f.Fuzz(func(t *testing.T, message, first, second []byte) {
		table, err := openText("id,a\n1,y\n", records.Options{Key: "id"}, Selection{})
		if err != nil {
			t.Fatal(err)
		}
		heading, _, err := ReceiveHeading(bytes.NewReader(message))
		if err != nil || table.Match(heading) != nil {
			return
		}
		for _, style := range Styles {
			comparison := table.Compare(Storage{})
			if comparison.AddTheirs(first) != nil || comparison.AddTheirs(second) != nil {
				return
			}
			counts, err := style.Print(io.Discard, comparison)
			if err != nil || counts.Kinds[OnlyTheirs] != 2 {
				t.Errorf("got %v, %v", counts, err)
			}
		}
	})
}
