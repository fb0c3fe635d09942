// Package published holds the run that the docs quote and that every server shows.
// scripts/publish makes it.
package published

import (
	"bytes"
	_ "embed" // The run is embedded.
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

//go:embed run.json.gz
var zipped []byte

// Run returns the published run. Every caller gets the same value, and must not change it.
var Run = sync.OnceValues(func() (*runfile.Run, error) {
	content, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(content)
	if err != nil {
		return nil, err
	}
	return runfile.Parse(data)
})
