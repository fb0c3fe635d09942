package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/singleflight"

	"github.com/setmeet/setmeet/bench"
)

// These bound what is kept of rendered documents.
const (
	renderedBytesMax = 64 << 20
	renderedCountMax = 256
)

// A document is a report, a comparison or a history in one format. A run's result never
// changes, so the same kind, runs and format always give the same bytes.
type document struct {
	// kind names the sort of document, and any setting that changes it.
	kind   string
	runs   []string
	format bench.Format
	// build does the costly work. If its error is a problemDocument, that is the answer for good.
	build func() (writable, error)
}

// A writable is any of package bench's reports.
type writable interface {
	Write(w io.Writer, format bench.Format) error
}

func (d document) key() string { return fmt.Sprint(d.kind, d.runs, d.format) }

// A rendering is the answer for a document: its bytes, or the reason why there is none.
type rendering struct {
	key     string
	runs    []string
	body    []byte
	refusal error
}

func (d document) render() (*rendering, error) {
	r := &rendering{key: d.key(), runs: d.runs}
	report, err := d.build()
	if errors.As(err, new(*problemDocument)) {
		r.refusal = err
		return r, nil
	}
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	if err := report.Write(&body, d.format); err != nil {
		return nil, err
	}
	r.body = bytes.Clone(body.Bytes()) // The buffer may be twice as large.
	return r, nil
}

// renderings keeps the documents that were asked for last. Its zero value is ready for use.
type renderings struct {
	// flights lets simultaneous requests share one rendering.
	flights singleflight.Group

	// A rendering takes a core and holds its runs in memory. Visitors can ask for any number of
	// different documents, so they take turns on one core, and no token holder waits for them.
	makeTurns               sync.Once
	visitorTurn, otherTurns slots

	mu sync.Mutex
	// kept has the one that was used last at its end.
	kept []*rendering
}

// get returns a document's bytes, which must not be changed, and whether this call rendered them.
func (r *renderings) get(ctx context.Context, d document, visitor bool) (body []byte, fresh bool, err error) {
	key := d.key()
	if found := r.find(key); found != nil {
		return found.body, false, found.refusal
	}
	turns := r.turns(visitor)
	select {
	case turns <- struct{}{}:
		defer turns.release()
	case <-ctx.Done():
		return nil, false, context.Cause(ctx)
	}
	shared, err, _ := r.flights.Do(key, func() (any, error) {
		if found := r.find(key); found != nil {
			return found, nil // It was rendered while this request waited.
		}
		fresh = true
		made, err := d.render()
		if err == nil {
			r.keep(made)
		}
		return made, err
	})
	if err != nil {
		return nil, fresh, err
	}
	made := shared.(*rendering)
	return made.body, fresh, made.refusal
}

func (r *renderings) turns(visitor bool) slots {
	r.makeTurns.Do(func() {
		r.visitorTurn = make(slots, 1)
		r.otherTurns = make(slots, runtime.GOMAXPROCS(0))
	})
	if visitor {
		return r.visitorTurn
	}
	return r.otherTurns
}

// find returns the rendering that is kept under the key, or nil.
func (r *renderings) find(key string) *rendering {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := slices.IndexFunc(r.kept, func(one *rendering) bool { return one.key == key })
	if at < 0 {
		return nil
	}
	found := r.kept[at]
	r.kept = append(slices.Delete(r.kept, at, at+1), found)
	return found
}

// keep adds a rendering, and drops those that were unused for longest to make room for it.
// One that is larger than the limit stays until the next, so that its readers share it.
func (r *renderings) keep(made *rendering) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept = append(r.kept, made)
	size := 0
	for _, one := range r.kept {
		size += len(one.body)
	}
	for len(r.kept) > renderedCountMax || size > renderedBytesMax && len(r.kept) > 1 {
		size -= len(r.kept[0].body)
		r.kept = slices.Delete(r.kept, 0, 1)
	}
}

// keepOnly drops every rendering of a run whose id is not in exists.
func (r *renderings) keepOnly(exists map[string]bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isGone := func(id string) bool { return !exists[id] }
	r.kept = slices.DeleteFunc(r.kept, func(one *rendering) bool { return slices.ContainsFunc(one.runs, isGone) })
}
