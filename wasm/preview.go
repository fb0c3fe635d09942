//go:build js && wasm

package main

import (
	"io"

	"github.com/setmeet/setmeet/internal/keys"
)

// runPreview finds a table's header and first rows.
func runPreview(h *host) error {
	h.await("rewind", "loading")
	start, _ := io.ReadAll(io.LimitReader(&source{host: h, method: "read"}, keys.HeadSize)) // a source does not fail
	format, err := formatOf(h.Get("job"))
	if err != nil {
		return err
	}
	rows, separator, err := format.Preview(start, 3)
	if err != nil {
		return err
	}
	var table []any
	for _, row := range rows {
		table = append(table, listOf(row))
	}
	h.Call("end", map[string]any{"rows": table, "separator": separator})
	return nil
}
