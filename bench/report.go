package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"github.com/setmeet/setmeet/bench/internal/render"
	"github.com/setmeet/setmeet/bench/internal/report"
)

// A Format is a way to write a report. Its value is also the extension of such a file.
type Format string

// Every report has the first three formats, and the report of a run has them all.
const (
	Text     Format = "text"     // It is for a terminal.
	HTML     Format = "html"     // It is one file that opens offline. Only this format has charts.
	Markdown Format = "md"       // It is Markdown as GitHub renders it.
	CSV      Format = "csv"      // It has a row of medians for each cell.
	Benchfmt Format = "benchfmt" // It has a line for each sample, for benchstat.
	JSON     Format = "json"     // It is the run file, or the figures of any other report.
)

// ContentType returns the media type with which to serve the format.
func (f Format) ContentType() string {
	switch f {
	case HTML:
		return "text/html; charset=utf-8"
	case Markdown:
		return "text/markdown; charset=utf-8"
	case CSV:
		return "text/csv; charset=utf-8"
	case JSON:
		return "application/json"
	}
	return "text/plain; charset=utf-8"
}

// A Report is a document about a run, a comparison, a history or a paper's analysis.
type Report struct {
	// document is a function so that the formats that need none do not pay for it.
	document func() *render.Document
	run      *Run // It is nil unless the report is of a run.
	figures  any  // It is the JSON of any report but a run's.
}

// NewReport returns the report of a run.
func NewReport(run *Run) *Report {
	document := sync.OnceValue(func() *render.Document { return report.Document(run) })
	return &Report{document: document, run: run}
}

// Findings returns the report's conclusions, as plain text.
func (r *Report) Findings() []string {
	if r.run != nil {
		return report.Findings(r.run)
	}
	return r.document().Findings
}

// Write writes the report. It fails for a format that this kind of report lacks.
func (r *Report) Write(w io.Writer, format Format) error {
	switch format {
	case Text:
		return r.document().Text(w)
	case HTML:
		return r.document().HTML(w)
	case Markdown:
		return r.document().Markdown(w)
	}
	if format == JSON && r.figures != nil {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(r.figures)
	}
	for _, known := range report.Formats {
		if r.run != nil && Format(known.Name) == format {
			return known.Write(w, r.run)
		}
	}
	return fmt.Errorf("this report has no format %.50q", format)
}

// AddToSite adds runs of any kind to the static site in dir, which it creates if need
// be. The site has a report of each run that was ever added, their history, and a live demo.
func AddToSite(dir string, runs ...*Run) error {
	if len(runs) == 0 {
		return errNoRuns
	}
	return report.Site(dir, runs...)
}
