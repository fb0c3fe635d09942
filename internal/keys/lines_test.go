package keys

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func scan(format Format, r io.Reader) (records, keys, warnings []string, err error) {
	summary, err := format.Scan(r, func(*Batch) {}, func(b *Batch) error {
		places := make([]uint32, len(b.Keys))
		for i := range places {
			places[i] = uint32(i)
		}
		return b.Each(places, func(record []byte, i int) error {
			if records, keys = append(records, string(record)), append(keys, "NULL"); i >= 0 {
				keys[len(keys)-1] = string(b.Keys[i])
			}
			return nil
		})
	})
	if len(summary.Header) > 0 {
		records = append([]string{string(summary.Header)}, records...)
	}
	return records, keys, summary.Warnings, err
}

func TestLines(t *testing.T) {
	raw := Format{Rules: Rules{Raw: true}}
	for _, c := range []struct {
		format        Format
		input         string
		records, keys []string
	}{
		{Format{}, "", nil, nil},
		{Format{}, "a\n\nb", []string{"a\n", "b\n"}, []string{"a", "b"}},
		{Format{}, "a\r\n\r\nb\r\r\nc\r", []string{"a\r\n", "b\r\r\n", "c\r\n"}, []string{"a", "b", "c"}},
		{Format{}, "\ufeffa\n\ufeff\n\ufeffb\n", []string{"a\n", "b\n"}, []string{"a", "b"}},
		{Format{Rules: Rules{Fold: true, Trim: true}}, " A \n \nB\n", []string{" A \n", "B\n"}, []string{"a", "b"}},
		{Format{Zero: true}, "a\nb\r\x00\x00c", []string{"a\nb\r\x00", "c\x00"}, []string{"a\nb\r", "c"}},
		{raw, "\ufeffa\r\n\nb", []string{"\ufeffa\r\n", "\n", "b\n"}, []string{"\ufeffa\r", "", "b"}},
	} {
		records, keys, warnings, err := scan(c.format, iotest.OneByteReader(strings.NewReader(c.input)))
		if err != nil || warnings != nil || !slices.Equal(records, c.records) || !slices.Equal(keys, c.keys) {
			t.Errorf("%+v of %q: records %q, keys %q, %v, %v", c.format, c.input, records, keys, warnings, err)
		}
	}
}

func TestLinesAcrossBatches(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		lengths := []int{0, 1, 100, batchSize - 2, batchSize - 1, batchSize, 3 * batchSize}
		want := make([]string, 12)
		for i := range want {
			want[i] = strings.Repeat(string(rune('a'+i)), lengths[random.IntN(len(lengths))])
		}
		want = append(want, strings.Repeat("z", 1+lengths[random.IntN(len(lengths))]))
		text := strings.Join(want, "\n") + "\n"[:seed%2]
		_, keys, _, err := scan(Format{Rules: Rules{Raw: true}}, iotest.DataErrReader(strings.NewReader(text)))
		if err != nil || !slices.Equal(keys, want) {
			t.Fatalf("seed %d: got %d keys, want %d; %v", seed, len(keys), len(want), err)
		}
	}
}

func TestWarningsNameTheFirstLine(t *testing.T) {
	clean := strings.Repeat("word\r\n\n", 50_000)
	for odd, want := range map[string]string{
		"caf\xe9\n": "line 100001 is not UTF-8",
		"a\x00b\n":  "line 100001 has a NUL",
		"a\rb\r\n":  "line 100001 has a carriage return",
	} {
		_, _, warnings, err := scan(Format{}, strings.NewReader(clean+odd+clean+odd))
		if err != nil || len(warnings) != 1 || !strings.HasPrefix(warnings[0], want) {
			t.Errorf("%q: got %q, %v", odd, warnings, err)
		}
	}
}

func TestPaddingOnEveryRecordGetsAWarning(t *testing.T) {
	padded := strings.Repeat("word \n\tword\n\n", 20_000)
	for _, c := range []struct {
		rules Rules
		input string
		want  int
	}{{Rules{}, padded, 1}, {Rules{}, padded + "word\n" + padded, 0}, {Rules{Trim: true}, padded, 0}, {Rules{Raw: true}, "a \n", 0}} {
		if _, _, warnings, err := scan(Format{Rules: c.rules}, strings.NewReader(c.input)); err != nil || len(warnings) != c.want {
			t.Errorf("%+v on %d bytes: got %q, %v", c.rules, len(c.input), warnings, err)
		}
	}
}

func TestLinesReadAsNULEndedGetAWarning(t *testing.T) {
	for input, want := range map[string]int{"a\nb\n": 1, "a\nb\x00c\x00": 0, "a": 0} {
		if _, _, warnings, _ := scan(Format{Zero: true}, strings.NewReader(input)); len(warnings) != want || want > 0 && !strings.Contains(warnings[0], "no NUL") {
			t.Errorf("%q: got %q", input, warnings)
		}
	}
}

func TestATextHasItsLinesKey(t *testing.T) {
	marks := "x" + strings.Repeat("\u0301", 30)
	for text, want := range map[string]string{"\ufeffa\r\n": "a", "a\r": "a", marks + "\u0301": marks + "\u034f\u0301"} {
		_, keys, _, _ := scan(Format{}, strings.NewReader(text))
		if key, _, _ := (Rules{}).Key([]byte(text)); string(key) != want || keys[0] != want {
			t.Errorf("%q: got %q and %q", text, key, keys)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestLongestLine(t *testing.T) {
	line := func(n int64) io.Reader {
		return io.MultiReader(strings.NewReader("a\n\n"), io.LimitReader(endless{}, n), strings.NewReader("\nb\n"))
	}
	raw := Format{Rules: Rules{Raw: true}}
	if _, keys, _, err := scan(raw, line(MaxLine)); err != nil || len(keys) != 4 {
		t.Errorf("at the limit: %d keys, %v", len(keys), err)
	}
	for _, n := range []int64{MaxLine + 1, 1 << 60} {
		if _, _, _, err := scan(raw, line(n)); !errors.Is(err, ErrLongLine) || !strings.HasPrefix(err.Error(), "line 3 ") {
			t.Errorf("%d bytes: %v", n, err)
		}
	}
}

func TestACutStreamIsNotAShorterOne(t *testing.T) {
	cut := io.MultiReader(strings.NewReader("a\nb"), iotest.ErrReader(io.ErrUnexpectedEOF))
	if _, _, _, err := scan(Format{}, cut); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}
