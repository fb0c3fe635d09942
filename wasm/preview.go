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
	rows, err := keys.Format{}.Preview(start, 3)
	if err != nil {
		return err
	}
	var table []any
	for _, row := range rows {
		table = append(table, listOf(row))
	}
	h.Call("end", table)
	return nil
}
