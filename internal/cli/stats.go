package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/intersect"
)

// stats are what --stats-json writes. docs/usage.md describes the fields.
type stats struct {
	Method        string  `json:"method"`
	Exact         bool    `json:"exact"`
	Doubt         float64 `json:"error_chance"`
	Mine          int64   `json:"mine"`
	Theirs        int64   `json:"theirs"`
	Common        int64   `json:"common"`
	BytesSent     int64   `json:"bytes_sent"`
	BytesReceived int64   `json:"bytes_received"`
	Bits          int64   `json:"bits"`
	Messages      int     `json:"messages"`
	Rounds        int     `json:"rounds"`
	Seconds       float64 `json:"seconds"`
	Keyless       int64   `json:"keyless_rows,omitempty"`

	setBytes float64 // my distinct keys as lines
}

func newStats(method string, r *intersect.Result, mine *input.Records, took time.Duration) stats {
	return stats{
		Method: method, Exact: r.Exact, Doubt: r.Doubt,
		Mine: int64(r.Mine), Theirs: int64(r.Theirs), Common: int64(r.Common),
		BytesSent: r.BytesSent, BytesReceived: r.BytesReceived, Bits: 8 * (r.BytesSent + r.BytesReceived),
		Messages: r.Messages, Rounds: (r.Messages + 1) / 2, Seconds: took.Round(time.Microsecond).Seconds(),
		Keyless: mine.Keyless, setBytes: float64(mine.DistinctBytes()),
	}
}

func (s stats) save(path string) (err error) {
	text, _ := json.Marshal(s) // numbers and a word cannot fail
	text = append(text, '\n')
	switch path {
	case "":
	case "-":
		_, err = stdout{}.Write(text)
	default:
		if err = os.WriteFile(path, text, 0o666); err != nil {
			err = fmt.Errorf("--stats-json %s: %w", path, input.Cause(err))
		}
	}
	return err
}

func (s stats) summarize(w io.Writer) {
	total := float64(s.BytesSent + s.BytesReceived)
	certainty := "exact"
	if !s.Exact {
		certainty = "at most"
	}
	saving := "none"
	if total < s.setBytes {
		// Rounded down, so that it never reads 100%.
		saving = fmt.Sprintf("%.2f%%", math.Floor(1e4*(1-total/s.setBytes))/100)
	}
	_, _ = fmt.Fprintf(w, `keys     %s mine, %s theirs, %s in common (%s)
traffic  %s in %d messages (%s sent, %s received)
saving   %s, against %s to send my keys
time     %.3f s
`,
		humanize.Comma(s.Mine), humanize.Comma(s.Theirs), humanize.Comma(s.Common), certainty,
		size(total), s.Messages, size(float64(s.BytesSent)), size(float64(s.BytesReceived)),
		saving, size(s.setBytes), s.Seconds)
	if s.Keyless > 0 {
		_, _ = fmt.Fprintf(w, "no key   %s of mine, whose key is empty and matches nothing\n", counted(s.Keyless, "row"))
	}
}

func size(bytes float64) string { return humanize.SIWithDigits(math.Round(bytes), 1, "B") }

// counted returns a number with its noun, such as "1,000 keys".
func counted(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(min(n, 2)), noun, "")
}
