package records

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

// BenchmarkRead shows what a record of each usual kind costs to read.
func BenchmarkRead(b *testing.B) {
	const rows = 200_000
	email := Options{Key: "email"}
	wide := "id," + strings.Repeat("c,", 28) + "email,\n"
	for _, c := range []struct {
		name        string
		options     Options
		header, row string
	}{
		{"numbers", Options{}, "", "%d\n"},
		{"hashes", Options{}, "", "%064x\n"},
		{"folded", Options{IgnoreCase: true}, "", "User%d@example.com\r\n"},
		{"accents", Options{}, "", "Müller Жук %d\n"},
		{"plain", email, "id,email,name,city,amount\n", "%d,user%[1]d@example.com,Name %[1]d,Springfield,12.50\n"},
		{"plain-first", Options{Key: "id"}, "id,email,name,city,amount\n", "%d,user%[1]d@example.com,Name %[1]d,Springfield,12.50\n"},
		{"composite", Options{Key: "id,city"}, "id,email,name,city,amount\n", "%d,user%[1]d@example.com,Name %[1]d,Springfield,12.50\n"},
		{"wide", email, wide, "%d," + strings.Repeat("abc,", 28) + "u%[1]d@x,\n"},
		{"wide-first", Options{Key: "id"}, wide, "%d," + strings.Repeat("abc,", 28) + "u%[1]d@x,\n"},
		{"one-quoted", email, "id,note,email\n", "%d,\"" + strings.Repeat("note, ", 20) + "\",user%[1]d@example.com\n"},
		{"all-quoted", email, "id,email,name,city\n", "\"%d\",\"user%[1]d@example.com\",\"Name %[1]d\",\"Springfield\"\r\n"},
		{"two-line", email, "id,note,email\n", "%d,\"12 Elm St\nSpringfield, IL\",user%[1]d@example.com\n"},
	} {
		text := []byte(c.header)
		for i := range rows {
			text = fmt.Appendf(text, c.row, i)
		}
		format, _ := formatOf(c.options, "")
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				reader, err := format.Open(bytes.NewReader(text))
				if err == nil {
					err = Scan(reader, func(*Batch) {}, func(*Batch) error { return nil })
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/record")
		})
	}
}
