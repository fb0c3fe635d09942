package tocsv

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/setmeet/setmeet/internal/failure"
)

func parquetOf[Row any](rows []Row, options ...parquet.WriterOption) []byte {
	var file bytes.Buffer
	must(0, parquet.Write(&file, rows, options...))
	return file.Bytes()
}

func fromParquet(file []byte) (string, error) {
	var text strings.Builder
	all := func(names []string) ([]bool, error) { return slices.Repeat([]bool{true}, len(names)), nil }
	err := jobOf(file, &text).Parquet(context.Background(), all)
	return text.String(), err
}

type encodedRow struct {
	Delta    int64   `parquet:"delta,delta"`
	Prefixed string  `parquet:"prefixed,delta"`
	Listed   *string `parquet:"listed,dict"`
	Text     string  `parquet:"text"`
	Odd      bool    `parquet:"odd"`
}

func encodedRows(count int) (rows []encodedRow, text string) {
	text = "delta,prefixed,listed,text,odd\n"
	for i := range count {
		row := encodedRow{Delta: int64(i * i), Prefixed: fmt.Sprint("prefix", i), Text: fmt.Sprint(i, ","), Odd: i%2 == 1}
		listed := ""
		if i%3 > 0 {
			listed = fmt.Sprint("kind", i%7)
			row.Listed = &listed
		}
		rows = append(rows, row)
		text += fmt.Sprintf("%d,%s,%s,%q,%t\n", row.Delta, row.Prefixed, listed, row.Text, row.Odd)
	}
	return rows, text
}

var codecs = []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Zstd, &parquet.Lz4Raw, &parquet.Brotli}

func TestEveryCodecAndEncodingIsRead(t *testing.T) {
	rows, want := encodedRows(1000)
	for _, codec := range codecs {
		for _, version := range []int{1, 2} {
			file := parquetOf(rows, parquet.Compression(codec), parquet.DataPageVersion(version), parquet.PageBufferSize(2000), parquet.MaxRowsPerRowGroup(600))
			got, err := fromParquet(file)
			if err != nil || got != want {
				t.Errorf("%v, version %d: got %.100q, %v", codec, version, got, err)
			}
		}
	}
}

func TestTimestampsOfSpark(t *testing.T) {
	type row struct{ At deprecated.Int96 }
	got, err := fromParquet(parquetOf([]row{{deprecated.Int96{1_500_000_000, 0, 2451545}}}))
	if err != nil || got != "At\n2000-01-01 00:00:01.5\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestParquetThatExpandsIsRefused(t *testing.T) {
	type listed struct {
		Text string `parquet:"text,dict,zstd"`
	}
	type prefixed struct {
		Text string `parquet:"text,delta,zstd"`
	}
	long := strings.Repeat("x", 1<<19)
	_, err := fromParquet(parquetOf(slices.Repeat([]listed{{long}}, 100)))
	wantRefusal(t, "one text in many rows", err, failure.Expands, "16 MiB")
	_, err = fromParquet(parquetOf([]listed{{long + long + long}}))
	wantRefusal(t, "a long row", err, failure.LongRecord, "1.0 MiB")

	job := jobOf(parquetOf(slices.Repeat([]prefixed{{long[:1<<16]}}, 64), parquet.PageBufferSize(1<<23)), nil)
	job.Limits.Memory = 1 << 20
	err = job.Parquet(t.Context(), func([]string) ([]bool, error) { return []bool{true}, nil })
	wantRefusal(t, "prefixes", err, failure.Expands, "in memory")
}

func TestCountsInAPageAreNotBelieved(t *testing.T) {
	const billion = 1 << 30
	run := binary.AppendUvarint(nil, billion<<1)
	deltas := func(count uint64) []byte { return append(binary.AppendUvarint([]byte{128, 1, 4}, count), 0) }
	for encoding, data := range map[format.Encoding][]byte{
		format.RLEDictionary:     slices.Concat([]byte{1}, run, []byte{0}),
		format.RLE:               slices.Concat([]byte{6, 0, 0, 0}, run, []byte{0}),
		format.DeltaBinaryPacked: deltas(billion),
		format.DeltaByteArray:    slices.Concat(deltas(1), deltas(billion)),
	} {
		_, err := checkValues(encoding, data, 1)
		if !errors.Is(err, errPageSize) {
			t.Errorf("%v: got %v", encoding, err)
		}
	}
	for _, codec := range codecs[1:] {
		packed := must(codec.Encode(nil, make([]byte, 1<<20)))
		_, err := new(pageChecker).decompress(codec.CompressionCodec(), packed, 100)
		if err == nil {
			t.Errorf("%v unpacked more than its header says", codec)
		}
	}
}

func TestAFooterIsNotBelieved(t *testing.T) {
	for what, footer := range map[string][]byte{
		"two billion columns": {0x29, 0xfc, 0xff, 0xff, 0xff, 0xff, 0x07},
		"deep structs":        bytes.Repeat([]byte{0xfc}, 1<<20),
	} {
		file := slices.Concat([]byte("PAR1"), footer, binary.LittleEndian.AppendUint32(nil, uint32(len(footer))), []byte("PAR1"))
		_, err := fromParquet(file)
		wantRefusal(t, what, err, failure.Damaged, "")
	}
}

func TestDamagedParquetCostsLittle(t *testing.T) {
	rows, _ := encodedRows(100)
	random := rand.New(rand.NewPCG(1, 2))
	for _, codec := range codecs {
		whole := parquetOf(rows, parquet.Compression(codec))
		_, err := fromParquet(whole[:len(whole)-1])
		wantRefusal(t, "a cut file", err, failure.Damaged, "cut short")
		for range 100 {
			file := bytes.Clone(whole)
			at := random.IntN(len(file))
			copy(file[at:], binary.AppendUvarint(nil, random.Uint64N(1<<31)))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			text, err := fromParquet(file)
			runtime.ReadMemStats(&after)
			if err == nil && strings.Count(text, "\n") < 1+len(rows) || err != nil && !errors.As(err, new(*failure.Error)) {
				t.Errorf("%v, damaged at %d: got %d lines, %v", codec, at, strings.Count(text, "\n"), err)
			}
			if after.TotalAlloc-before.TotalAlloc > uint64(2*testLimits.Memory) {
				t.Errorf("%v, damaged at %d: took %d bytes", codec, at, after.TotalAlloc-before.TotalAlloc)
			}
		}
	}
}
