package api

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/labstack/echo/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/server/runqueue"
)

// importsMax is how many run files are in memory at once. Further ones wait for their turn.
const importsMax = 4

type importInput struct {
	Label   string `query:"label" doc:"Replaces the file's label"`
	Commit  string `query:"commit" doc:"Replaces the file's commit"`
	Branch  string `query:"branch" doc:"Replaces the file's branch"`
	Testbed string `query:"testbed" doc:"Replaces the file's testbed"`
	Public  bool   `query:"public" doc:"Whether visitors may see the run. By default they may, unless it measured someone's own files or stored sets"`
}

func (s *Server) importRun(c echo.Context, in *importInput) (*oneRun, error) {
	if s.queue == nil {
		return nil, errNoData
	}
	tags := bench.Request{Label: in.Label, Commit: in.Commit, Branch: in.Branch, Testbed: in.Testbed}
	if err := tags.Check(); err != nil {
		return nil, problem(http.StatusUnprocessableEntity, "%v", err)
	}
	ctx := c.Request().Context()
	select {
	case s.imports <- struct{}{}:
		defer s.imports.release()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	run, err := s.readRunFile(c.Request())
	if err != nil {
		return nil, err
	}
	run.Label = cmp.Or(in.Label, run.Label)
	run.Commit = cmp.Or(in.Commit, run.Commit)
	run.Branch = cmp.Or(in.Branch, run.Branch)
	run.Testbed = cmp.Or(in.Testbed, run.Testbed)

	isPublic := !bench.TellsOfUsersSets(run)
	if c.QueryParam("public") != "" {
		isPublic = in.Public
	}
	access := runqueue.Private
	if isPublic {
		access = runqueue.Public
	}
	status, err := s.queue.Keep(ctx, run, access)
	return &oneRun{http.StatusCreated, "/v1/runs/" + status.ID, status}, err
}

func (s *Server) readRunFile(r *http.Request) (*bench.Run, error) {
	text, err := s.readJSON(r, bench.UntrustedRunMax, "for a run file")
	if err != nil {
		return nil, err
	}
	run, err := bench.ParseUntrustedRun(text)
	if err != nil {
		return nil, problem(http.StatusUnprocessableEntity, "%.500v", err)
	}
	return run, nil
}

// readJSON returns a body that is meant to be JSON, whatever its content type says. It is
// in UTF-8 even if a shell on Windows has saved it as UTF-16.
func (s *Server) readJSON(r *http.Request, limit int64, limitName string) ([]byte, error) {
	content, err := s.openBody(r, limit, limitName)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	text, err := io.ReadAll(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	return bytes.TrimSpace(text), err
}
