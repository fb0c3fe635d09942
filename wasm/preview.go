//go:build js && wasm

package main

// runPreview finds a table's header and first rows.
func runPreview(h *host) error {
	const rowsShown = 4
	job := h.Get("job")
	options, err := readingOptions(job)
	if err != nil {
		return err
	}
	preview, err := options.Preview(job.Get("name").String(), &source{host: h, method: "read"}, rowsShown)
	if err != nil {
		return err
	}
	var rows []any
	for _, row := range preview.Rows {
		rows = append(rows, listOf(row))
	}
	h.Call("end", map[string]any{"rows": rows, "delimiter": preview.Delimiter, "skip": preview.Skip})
	return nil
}
