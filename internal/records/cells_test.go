package records

import (
	"reflect"
	"strings"
	"testing"
)

func TestCellsAreAllOfARow(t *testing.T) {
	cases := []struct {
		options Options
		text    string
		columns []string
		rows    [][]string
	}{
		{Options{Key: "id"}, "a,id,\r\nx ,1,\r\n,2\r\n", []string{"a", "id", ""}, [][]string{{"x ", "1", ""}, {"", "2"}}},
		{Options{Key: "id"}, "id;a\n1;\"say \"\"x\"\"\r\ny\"\n\ufeff2;é", []string{"id", "a"}, [][]string{{"1", "say \"x\"\ny"}, {"2", "é"}}},
		{Options{Key: "id"}, "id, a\r1, x\r, keyless\r", []string{"id", "a"}, [][]string{{"1", "x"}, {"", "keyless"}}},
		{Options{Key: "id", Ragged: true}, "id,a\n1,x,y\n", []string{"id", "a"}, [][]string{{"1", "x", "y"}}},
		{Options{Key: "2", NoHeader: true}, "x\t1\ny\t2\n", []string{"", ""}, [][]string{{"x", "1"}, {"y", "2"}}},
		{Options{Key: "name"}, "name\nLee, Ann\n", []string{"name"}, [][]string{{"Lee, Ann"}}},
	}
	for _, c := range cases {
		format, err := formatOf(c.options, "")
		if err != nil {
			t.Fatal(err)
		}
		reader, err := format.Open(strings.NewReader(c.text))
		if err != nil {
			t.Fatal(err)
		}
		rows, err := allCells(reader)
		if columns := reader.Header().Columns; err != nil || !reflect.DeepEqual(rows, c.rows) || !reflect.DeepEqual(columns, c.columns) {
			t.Errorf("%q: got %q under %q, %v", c.text, rows, columns, err)
		}
	}
}

func allCells(reader Reader) (rows [][]string, err error) {
	err = Scan(reader, func(*Batch) {}, func(b *Batch) error {
		for _, record := range b.Records {
			cells, err := reader.Cells(b, record, nil)
			if err != nil {
				return err
			}
			var row []string
			for _, each := range cells {
				row = append(row, string(each.Value))
			}
			rows = append(rows, row)
		}
		return nil
	})
	return rows, err
}
