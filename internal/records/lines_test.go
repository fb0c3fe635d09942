package records

import (
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/setmeet/setmeet/internal/failure"
)

func TestLines(t *testing.T) {
	for _, c := range []struct {
		options       Options
		input         string
		records, keys []string
	}{
		{Options{}, "", nil, nil},
		{Options{}, "a\n\nb", []string{"a\n", "b\n"}, []string{"a", "b"}},
		{Options{}, "a\r\n\r\nb\r\r\nc\r", []string{"a\r\n", "b\r\r\n", "c\n"}, []string{"a", "b", "c"}},
		{Options{}, "a\rb\r\rc\nd", []string{"a\n", "b\n", "c\n", "d\n"}, []string{"a", "b", "c", "d"}},
		{Options{}, "\ufeffa\n\ufeff\n\ufeffb\n", []string{"a\n", "b\n"}, []string{"a", "b"}},
		{Options{}, "a \n \n\u00a0b\t\n", []string{"a \n", "\u00a0b\t\n"}, []string{"a", "b"}},
		{Options{NoTrim: true}, "a \n \n\u200bb\r\n", []string{"a \n", " \n", "\u200bb\r\n"}, []string{"a ", " ", "\u200bb"}},
		{Options{IgnoreCase: true}, " A \n \nB\n", []string{" A \n", "B\n"}, []string{"a", "b"}},
		{Options{Zero: true, NoTrim: true}, "a\nb\r\x00\x00c", []string{"a\nb\r\x00", "c\x00"}, []string{"a\nb\r", "c"}},
		{Options{Raw: true}, "\ufeffa\r\n\n\xff\r\x00", []string{"\ufeffa\r\n", "\n", "\xff\r\x00\n"}, []string{"\ufeffa\r", "", "\xff\r\x00"}},
		{Options{By: "path"}, "./#a\n./b\n c\r\n", []string{"./#a\n", "./b\n", " c\r\n"}, []string{"#a", "./b", " c\r"}},
	} {
		format, _ := formatOf(c.options, "")
		got, err := readAs(format, iotest.OneByteReader(strings.NewReader(c.input)))
		if err != nil || !slices.Equal(got.records, c.records) || !slices.Equal(got.keys, c.keys) {
			t.Errorf("%+v of %q: records %q, keys %q, %v", c.options, c.input, got.records, got.keys, err)
		}
	}
}

// The last line is at fault, so that its number shows whether every line end counted once.
func TestLinesAcrossBatches(t *testing.T) {
	if testing.Short() {
		t.Skip("the texts are long")
	}
	lengths := []int{1, 100, batchSize - 3, batchSize - 2, batchSize - 1, batchSize, 3 * batchSize, largeSize + 1}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		var want []string
		var text strings.Builder
		for i := range 8 {
			want = append(want, strings.Repeat(string(rune('a'+i)), lengths[random.IntN(len(lengths))]))
			text.WriteString(want[i] + []string{"\n", "\r\n", "\r", "\r\r\n"}[random.IntN(4)])
		}
		for _, options := range []Options{{}, {Key: "1", NoHeader: true, Delimiter: ","}} {
			format, _ := formatOf(options, "")
			got, err := readAs(format, iotest.DataErrReader(strings.NewReader(text.String())))
			if err != nil || !slices.Equal(got.keys, want) {
				t.Fatalf("seed %d, %+v: got %d keys, want %d; %v", seed, options, len(got.keys), len(want), err)
			}
			refusal{options, text.String() + "\xff", failure.Encoding, 9, ""}.check(t)
		}
	}
}

func TestRefusedLines(t *testing.T) {
	clean := strings.Repeat("word\r\n\n", 50_000)
	tar := "t.txt" + strings.Repeat("\x00", 252) + "ustar  \x00"
	for _, r := range []refusal{
		{Options{}, clean + "caf\xe9\n" + clean, failure.Encoding, 100_001, "--encoding windows-1252"},
		{Options{Encoding: "gbk"}, "a\r\xff\n", failure.Encoding, 2, "cannot be decoded as gbk"},
		{Options{Zero: true}, "a\x00\xff\x00", failure.Encoding, 2, ""},
		{Options{}, clean + "a\x00b\n", failure.NotText, 100_001, "--zero"},
		{Options{}, "a\x00n\x00\n\x00", failure.NotText, 1, "--encoding utf-16le"},
		{Options{}, clean + "A-200\u200b\n", failure.InvisibleMark, 100_001, "U+200B; remove it, or pass --no-trim"},
		{Options{Zero: true}, "a\nb\n", failure.LineEnds, 1, "leave out --zero"},
		{Options{Zero: true, Raw: true}, clean + clean, failure.LineEnds, 1, ""},
		{Options{}, "\xd0\xcf\x11\xe0\xa1", failure.NotText, 0, "Excel"},
		{Options{}, "BZh91AY&SY", failure.NotText, 0, ".bz2"},
		{Options{Zero: true}, tar, failure.NotText, 0, "tar archive"},
		{Options{By: "content"}, strings.Repeat("0", 64) + "\nphoto.jpg\n", failure.BadKey, 2, `"photo.jpg" is not the key of a file`},
	} {
		r.check(t)
	}
}

func TestLongestRecord(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes 64 MiB several times over")
	}
	line := func(size int64) io.Reader {
		return io.MultiReader(strings.NewReader("a\n\n"), io.LimitReader(endless('x'), size), strings.NewReader("\nb\n"))
	}
	raw, _ := formatOf(Options{Raw: true}, "")
	if got, err := readAs(raw, line(MaxSize)); err != nil || len(got.keys) != 4 {
		t.Errorf("at the limit: %d keys, %v", len(got.keys), err)
	}
	for _, size := range []int64{MaxSize + 1, 1 << 60} {
		_, err := readAs(raw, line(size))
		if problem := (refusal{code: failure.LongRecord, line: 3}).mismatch(err); problem != "" {
			t.Errorf("%d bytes: %s", size, problem)
		}
	}
	table, _ := formatOf(Options{Key: "a"}, "")
	_, err := readAs(table, io.MultiReader(strings.NewReader("a\n1\n\"x\n"), endless('y')))
	if problem := (refusal{code: failure.LongRecord, line: 3, says: "a quote is not closed"}).mismatch(err); problem != "" {
		t.Error(problem)
	}
}

func TestACutStreamIsNotAShorterOne(t *testing.T) {
	for _, options := range []Options{{}, {Key: "a"}} {
		format, _ := formatOf(options, "")
		for _, text := range []string{"a\nb", "a\n" + strings.Repeat("b\n", headSize)} {
			cut := io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF))
			if _, err := readAs(format, cut); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%+v of %d bytes: got %v", options, len(text), err)
			}
		}
	}
}
