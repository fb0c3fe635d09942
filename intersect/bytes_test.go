package intersect

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"

	"github.com/setmeet/setmeet/internal/workload"
)

// bytesMax is the most that each workload's median session may take, in both
// directions together.
var bytesMax = map[string]int{
	"disjoint": 39_500, "low": 42_400, "half": 82_000, "high": 5800,
	"near": 1300, "drift": 29_500, "equal": 220, "lopsided": 2600, "subset": 2900,
	"us-uk": 11_000, "en-de": 71_500,
}

func load(t testing.TB, w workload.Workload) (client, server party) {
	t.Helper()
	a, b, err := w.Elements(0)
	if errors.Is(err, fs.ErrNotExist) && os.Getenv("CI") == "" {
		t.Skipf("%v: install Debian's wamerican, wbritish and wngerman", err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return newParty(t, a), newParty(t, b)
}

// medians returns the bytes and messages of 11 sessions that plan for the fewest
// bytes. Only their seeds differ, since preparing sets takes longer than a session.
func medians(t testing.TB, client, server party, common int) (bytes, messages int) {
	t.Helper()
	const seeds = 11
	var sizes, lengths []int
	for seed := range uint64(seeds) {
		s := newSession(client, server, Options{}, seed)
		if err := s.run(); err != nil || s.machines[0].count() != common || s.machines[1].count() != common {
			t.Fatalf("seed %d: %d and %d in common, want %d; error %v", seed, s.machines[0].count(), s.machines[1].count(), common, err)
		}
		sizes, lengths = append(sizes, s.bytes()), append(lengths, len(s.flights))
	}
	slices.Sort(sizes)
	slices.Sort(lengths)
	return sizes[seeds/2], lengths[seeds/2]
}

func TestBytes(t *testing.T) {
	if testing.Short() {
		t.Skip("the sets are large")
	}
	for _, w := range workload.Named {
		t.Run(w.Name, func(t *testing.T) {
			t.Parallel()
			client, server := load(t, w)
			if got, _ := medians(t, client, server, w.Common); got > bytesMax[w.Name] {
				t.Errorf("the median session takes %d bytes, want at most %d", got, bytesMax[w.Name])
			}
		})
	}
}

// BenchmarkBytes times one session, with both sides in one process.
func BenchmarkBytes(b *testing.B) {
	for _, w := range workload.Named {
		b.Run(w.Name, func(b *testing.B) {
			client, server := load(b, w)
			bytes, messages := medians(b, client, server, w.Common)
			naive := newSession(client, server, Options{Method: Naive}, 0)
			if err := naive.run(); err != nil {
				b.Fatal(err)
			}
			for seed := uint64(0); b.Loop(); seed++ {
				if err := newSession(client, server, Options{}, seed).run(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(bytes), "B/session")
			b.ReportMetric(float64(messages), "messages")
			b.ReportMetric(float64(naive.bytes())/float64(bytes), "naive/auto")
		})
	}
}
