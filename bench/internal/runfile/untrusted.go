package runfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// These bound a run from a stranger, and with it the time and memory that its reports take.
const (
	UntrustedBytesMax = 16 << 20

	samplesMax     = 50_000
	trialsMax      = 1000
	cellsMax       = 5000
	workloadsMax   = 200
	methodsMax     = 32
	listedLinksMax = 32
	notesMax       = 500

	// These are in bytes. A line is long enough for a workload that is named after two files.
	nameMax = 100
	lineMax = 520
	textMax = 20_000

	// figureMax keeps every sum of figures exact, and every ratio finite.
	figureMax = 1e15
	figureMin = 1e-9
)

var errTooLarge = fmt.Errorf("the run is larger than the limit of %d MiB", UntrustedBytesMax>>20)

// ParseUntrusted is Parse for a file from anywhere. It also refuses a run that is too
// large to report on, or has a name or a figure that no measurement gives.
func ParseUntrusted(data []byte) (*Run, error) {
	if len(data) > UntrustedBytesMax {
		return nil, errTooLarge
	}
	// The three bytes "{}," become a whole sample in memory, so values are counted before they are read.
	objects := bytes.Count(data, []byte("{")) + bytes.Count(data, []byte("null"))
	values := bytes.Count(data, []byte(","))
	if objects > 2*samplesMax || values > 20*samplesMax {
		return nil, fmt.Errorf("the run has more values than fit the limit of %d samples", samplesMax)
	}
	r, err := decode(data)
	if err != nil {
		return nil, err
	}
	// The size comes first, since the other checks take more than linear time.
	if err := r.checkSize(); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.checkHead(), r.checkNames(), r.checkFigures()); err != nil {
		return nil, err
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	// A run is kept as it is written here, where a character may take six bytes.
	if len(r.JSON()) > UntrustedBytesMax {
		return nil, errTooLarge
	}
	return r, nil
}

// sampleCount returns how many samples the run has in all its cells.
func (r *Run) sampleCount() int {
	total := 0
	for _, c := range r.Cells {
		total += len(c.Samples)
	}
	for _, c := range r.Locks {
		total += len(c.Samples)
	}
	return total
}

func (r *Run) checkSize() error {
	methods := map[string]bool{}
	lockWorkloads := map[LockWorkload]bool{}
	trials := 0
	for _, c := range r.Cells {
		methods[c.Method] = true
		trials = max(trials, len(c.Samples))
	}
	for _, c := range r.Locks {
		methods[c.Method] = true
		lockWorkloads[c.LockWorkload] = true
		trials = max(trials, len(c.Samples))
	}
	return cmp.Or(
		atMost(workloadsMax, "workloads", len(r.Workloads)+len(lockWorkloads)),
		atMost(methodsMax, "methods", max(len(methods), len(r.External))),
		atMost(listedLinksMax, "links", len(r.Links)),
		atMost(cellsMax, "cells", len(r.Cells)+len(r.Locks)),
		atMost(trialsMax, "samples in one cell", trials),
		atMost(samplesMax, "samples", r.sampleCount()),
		atMost(notesMax, "notes", len(r.Notes)),
	)
}

func atMost(limit int, things string, count int) error {
	if count > limit {
		return fmt.Errorf("the run has %d %s, beyond the limit of %d", count, things, limit)
	}
	return nil
}

// checkHead checks what a run says of itself.
func (r *Run) checkHead() error {
	tags := Request{Label: r.Label, Commit: r.Commit, Branch: r.Branch, Testbed: r.Testbed}
	if err := tags.Check(); err != nil {
		return err
	}
	if r.Started.Year() < 1970 || r.Started.Year() > 3000 {
		return errors.New("the run lacks a possible date in started")
	}
	if r.Kind == Intersect && len(r.Locks) > 0 || r.Kind == Lock && len(r.Cells) > 0 {
		return errors.New("the run has cells of both kinds")
	}
	for _, text := range append([]string{r.Command}, r.Notes...) {
		if err := atMost(textMax, "bytes in its command or a note", len(text)); err != nil {
			return err
		}
	}
	m := r.Machine
	for _, text := range []string{m.OS, m.Arch, m.CPU, m.Go, m.Browser, r.LinkModel} {
		if !isLine(text, lineMax) {
			return fmt.Errorf("the run's machine or link model, %.50q, is not one short line", text)
		}
	}
	return nil
}

func isLine(text string, bytesMax int) bool {
	return len(text) <= bytesMax && !strings.ContainsFunc(text, unicode.IsControl)
}

// A nameSet holds the names of one kind of thing, and the first fault that was found in them.
type nameSet struct {
	noun     string
	bytesMax int
	names    map[string]bool
	err      error
}

func newNameSet(noun string, bytesMax int) *nameSet {
	return &nameSet{noun: noun, bytesMax: bytesMax, names: map[string]bool{}}
}

// check notes a name that a table could not show.
func (s *nameSet) check(name string) {
	if s.err == nil && (name == "" || !isLine(name, s.bytesMax)) {
		s.err = fmt.Errorf("%.50q cannot name a %s: want one line of 1 to %d bytes", name, s.noun, s.bytesMax)
	}
}

// add checks a name that must not be there yet.
func (s *nameSet) add(name string) {
	s.check(name)
	if s.err == nil && s.names[name] {
		s.err = fmt.Errorf("the run has the %s %.50q twice", s.noun, name)
	}
	s.names[name] = true
}

func (r *Run) checkNames() error {
	workloads := newNameSet("workload", lineMax)
	links := newNameSet("link", nameMax)
	methods := newNameSet("method", nameMax)
	lockCells := newNameSet("cell", lineMax)
	for _, w := range r.Workloads {
		workloads.add(w.Name)
		workloads.check(cmp.Or(w.Sweep, w.Name))
	}
	for _, link := range r.Links {
		links.add(link.Name)
	}
	for _, name := range r.External {
		methods.check(name)
	}
	for _, c := range r.Cells {
		methods.check(c.Method)
		switch {
		case !workloads.names[c.Workload]:
			return fmt.Errorf("a cell has the workload %.50q, which the run does not list", c.Workload)
		case !links.names[c.Link]:
			return fmt.Errorf("a cell has the link %.50q, which the run does not list", c.Link)
		case c.Peer != Native && c.Peer != Wasm:
			return fmt.Errorf("a cell has the peer %.50q; want %s or %s", c.Peer, Native, Wasm)
		}
	}
	for _, c := range r.Locks {
		methods.check(c.Method)
		lockCells.add(c.Method + " on " + c.String())
		if c.Load != Light && c.Load != Medium && c.Load != Saturated {
			return fmt.Errorf("a cell has the load %.50q; want %s", c.Load, strings.Join(Loads, ", "))
		}
	}
	return cmp.Or(workloads.err, links.err, methods.err, lockCells.err)
}

func (r *Run) checkFigures() error {
	var err error
	check := func(place string, figures ...float64) {
		for _, figure := range figures {
			possible := figure == 0 || figure >= figureMin && figure <= figureMax
			if err == nil && !possible {
				err = fmt.Errorf("the run has the impossible figure %v in %.100q", figure, place)
			}
		}
	}
	check("seconds", r.Seconds)
	check("cores", float64(r.Machine.Cores))
	for _, w := range r.Workloads {
		check(w.Name, float64(w.Mine), float64(w.Theirs), w.KeyBytes)
		check(w.Name, float64(w.Common), float64(min(w.Mine, w.Theirs)-w.Common))
	}
	for _, l := range r.Links {
		check(l.Name, l.RoundTripMs, l.BitsPerSecond, l.MeasuredRoundTripMs, l.MeasuredBitsPerSecond)
	}
	for _, c := range r.Cells {
		place := c.Method + " on " + c.Link + " for " + c.Workload
		for _, s := range c.Samples {
			check(place, float64(s.BytesSent), float64(s.BytesReceived), float64(s.WireSent), float64(s.WireReceived))
			check(place, float64(s.Messages), s.LatencyMs, s.DialLatencyMs, s.CPUMs, float64(s.MemoryBytes))
		}
	}
	for _, c := range r.Locks {
		place := c.Method + " on " + c.String()
		check(place, float64(c.Peers))
		for _, s := range c.Samples {
			check(place, float64(s.Entries), float64(s.HandOvers), float64(s.Messages), float64(s.Bytes))
			check(place, s.Seconds, s.MeanWaitMs, s.P99WaitMs)
		}
	}
	return err
}
