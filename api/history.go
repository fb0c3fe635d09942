package api

import (
	"errors"
	"fmt"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/runqueue"
)

// A history holds its runs in memory, so it takes only the newest that fit these limits.
const (
	historyRunsMax  = 1000
	historyBytesMax = 64 << 20
)

type historyInput struct {
	Branch  string `query:"branch" maxLength:"200" doc:"Only the runs of this branch"`
	Testbed string `query:"testbed" maxLength:"200" doc:"Only the runs on this testbed"`
	Format  string `query:"format" enum:"html,json" default:"html"`
}

func (s *Server) history(c echo.Context, in *historyInput) (*reportOutput, error) {
	filter := bench.HistoryFilter{Branch: in.Branch, Testbed: in.Testbed}
	runs, err := s.visibleRuns(c)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, run := range slices.Backward(runs) {
		if run.Status == runqueue.Done && run.HasTags(in.Branch, in.Testbed) {
			ids = append(ids, run.ID)
		}
	}
	newest := ids[:min(len(ids), historyRunsMax)]
	build := func() (writable, error) {
		entries, unreadable, err := s.historyEntries(newest)
		leftOut := bench.LeftOut{Older: len(ids) - len(entries) - unreadable, Unreadable: unreadable}
		return bench.NewHistory(entries, filter, leftOut), err
	}
	kind := fmt.Sprintf("history of %d runs of %q on %q", len(ids), in.Branch, in.Testbed)
	return s.render(c, document{kind: kind, runs: newest, format: bench.Format(in.Format), build: build})
}

// historyEntries reads the runs, of which the newest comes first, and returns those that fit with
// the oldest first. It also counts those that it cannot read.
func (s *Server) historyEntries(ids []string) (entries []bench.HistoryEntry, unreadable int, err error) {
	total := 0
	for _, id := range ids {
		run, size, err := s.sizedResultOf(id)
		if errors.Is(err, cluster.ErrUnavailable) {
			return nil, 0, err
		}
		if err != nil {
			// One damaged run must not take the history of all the others with it.
			s.config.Logger.Warn("a history leaves out a run that cannot be read", "id", id, "error", err)
			unreadable++
			continue
		}
		total += size
		if total > historyBytesMax {
			break
		}
		entries = append(entries, bench.HistoryEntry{ID: id, Link: "runs/" + id + "/report", Run: run})
	}
	slices.Reverse(entries)
	return entries, unreadable, nil
}

// sizedResultOf returns a run and the size of its file. The published run is in memory anyway, and counts for nothing.
func (s *Server) sizedResultOf(id string) (*bench.Run, int, error) {
	if id == publishedID {
		run, err := bench.Published()
		return run, 0, err
	}
	file, err := s.queue.RunFile(id)
	if err != nil {
		return nil, 0, err
	}
	run, err := bench.ParseRun(file)
	return run, len(file), err
}
