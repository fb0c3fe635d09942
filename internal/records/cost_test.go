package records

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"
)

var fuzzedOptions = []Options{
	{Key: "a"}, {Key: "b,a", Ragged: true, Quote: "double"}, {Key: "2", NoHeader: true, Ragged: true}, {Key: "1", Header: true, Quote: "none"},
	{Key: "a", Zero: true, Raw: true}, {Key: "a", IgnoreCase: true, Skip: 1}, {}, {IgnoreCase: true}, {Zero: true}, {Raw: true}, {By: "path"},
	{Key: "b,a", IgnoreCase: true},
}

// A shape is an input that can have any size: its middle repeats.
type shape struct {
	options           uint8
	start, unit, last string
}

var costlyShapes = map[string]shape{
	"commas":              {0, "a,b\n1", ",", "\n"},
	"commas, no key":      {0, "a,b\n", ",", "x\n"},
	"two-line cells":      {1, "a,b\n1,2", ",\"x\ny\"", "\n"},
	"checked cells":       {0, "a,b\n1,2", ",\"\n\"", "\n"},
	"lines in a cell":     {0, "a,b\n1,\"", "x\r", "\"\n"},
	"quotes in a key":     {1, "a,b\n1,\"", "\"\"", "\"\n"},
	"spaces":              {0, "a,b\n", " ", "\"x\",1\n"},
	"names":               {1, "a,b\n", "a,b,", "\n"},
	"a first row":         {2, "", ",", "\n"},
	"a key to fold":       {7, "", "Aé", "\n"},
	"a key to compose":    {6, "", "e\u0301", "\n"},
	"syllables":           {7, "", "\uac01", "\n"},
	"combining marks":     {6, "a", "\u0344", "\n"},
	"marks to fold":       {7, "a", "\u0344", "\nb\n"},
	"notes that triple":   {6, "", "\U0001d160", "\n"},
	"a part that triples": {11, "a,b\n1,", "\U0001d160", "\n"},
	"a part to quote":     {11, "a,b\n1,\",", "\U0001d160\U0001d160\"\"", "\"\n"},
	"a long name":         {3, strings.Repeat("A", 200_000) + ",id\n", "1,id\n", ""},
	"returns":             {6, "a", "\r", "\n"},
}

// cost reads the shape at about a size. It returns how far the heap grew, under a
// collector that keeps as close behind as the command's does.
func (s shape) cost(size int) (memory uint64, took time.Duration) {
	format, _ := formatOf(fuzzedOptions[int(s.options)%len(fuzzedOptions)], "")
	text := s.start + strings.Repeat(s.unit, size/max(len(s.unit), 1)) + s.last
	defer debug.SetGCPercent(debug.SetGCPercent(10))
	runtime.GC()
	before := heapSize()
	done := make(chan time.Duration)
	go func() {
		start := time.Now()
		if reader, err := format.Open(strings.NewReader(text)); err == nil {
			_ = Scan(reader, func(*Batch) {}, func(*Batch) error { return nil }) // A refusal has a cost too.
		}
		done <- time.Since(start)
	}()
	highest := before
	for {
		highest = max(highest, heapSize())
		select {
		case took := <-done:
			runtime.KeepAlive(text)
			return max(highest, heapSize()) - before, took
		case <-time.After(200 * time.Microsecond):
		}
	}
}

func heapSize() uint64 {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return heap[0].Value.Uint64()
}

func TestARowTakesAtMostEightTimesItsSize(t *testing.T) {
	if testing.Short() {
		t.Skip("the rows are large")
	}
	const size = 4 << 20
	for name, s := range costlyShapes {
		if memory, _ := s.cost(size); memory > 8*size {
			t.Errorf("%s: %.1f times", name, float64(memory)/size)
		}
	}
}

// BenchmarkGrowth shows how much longer a row of eight times the size takes.
func BenchmarkGrowth(b *testing.B) {
	const size = 16 << 20
	for name, s := range costlyShapes {
		b.Run(name, func(b *testing.B) {
			var small, large time.Duration
			var memory uint64
			for b.Loop() {
				_, took := s.cost(size / 8)
				small += took
				memory, took = s.cost(size)
				large += took
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(large.Seconds()/float64(b.N), "s/16MiB")
			b.ReportMetric(float64(large)/float64(small), "times-longer")
			b.ReportMetric(float64(memory)/size, "memory/size")
		})
	}
}

// FuzzCost looks for an input whose memory or time grows faster than it does.
func FuzzCost(f *testing.F) {
	for _, s := range costlyShapes {
		f.Add(s.options, s.start, s.unit, s.last)
	}
	// A clock is too unsteady for the ordinary tests, so only the fuzzer reads it.
	if flag.Lookup("test.fuzz").Value.String() == "" {
		f.Skip("TestARowTakesAtMostEightTimesItsSize has the same shapes")
	}
	usualMemory, usualTime := ordinaryRows.cost(fuzzedSize)
	f.Fuzz(func(t *testing.T, options uint8, start, unit, last string) {
		s := shape{options, start, unit, last}
		if s.excess(usualMemory, usualTime) == "" {
			return
		}
		// The machine may only have become busy, so both are measured again.
		if problem := s.excess(ordinaryRows.cost(fuzzedSize)); problem != "" {
			t.Error(problem)
		}
	})
}

const fuzzedSize = 512 << 10

// ordinaryRows also take the fixed memory of the head and of the batches.
var ordinaryRows = shape{0, "a,b\n", "1\n", ""}

// excess compares the shape with ordinary rows of the same size. Time that grew with the
// square of the size would be thousands of times theirs.
func (s shape) excess(usualMemory uint64, usualTime time.Duration) string {
	memory, took := s.cost(fuzzedSize)
	switch {
	case memory > 2*usualMemory+8*fuzzedSize:
		return fmt.Sprintf("it took %d bytes of memory, and ordinary rows %d", memory, usualMemory)
	case took > 30*usualTime:
		return fmt.Sprintf("it took %v, and ordinary rows %v", took, usualTime)
	}
	return ""
}

// FuzzRecords checks that no input crashes a reader, and that each record is a part of it.
func FuzzRecords(f *testing.F) {
	f.Add(uint8(1), "sep=;\ra;b\r\"x\"\"\" ;\"\r")
	f.Add(uint8(0), "\ufeffTitle\n\"a\" b,c\n\na,b\n1,\"2\n3\"\nb,a\n")
	f.Add(uint8(4), "a,b\x00\"1\x00\",2")
	f.Add(uint8(6), "a\r\r\n\ufeff b\u200b\r")
	f.Fuzz(func(t *testing.T, options uint8, text string) {
		o := fuzzedOptions[int(options)%len(fuzzedOptions)]
		got, _ := read(o, text)
		rest := text
		for _, record := range got.records {
			_, after, found := strings.Cut(rest, record[:len(record)-1])
			if !found {
				t.Fatalf("the record %q was never written", record)
			}
			rest = after
		}
		_, _ = o.Preview("", strings.NewReader(text), 3)
	})
}
