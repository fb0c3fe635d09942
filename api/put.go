package api

import (
	"errors"
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/records"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/server/store"
)

// The Options in these two have huma check and describe the parameters. formatOf reads them.
type (
	replacement struct {
		rest.WriteTarget
		records.Options
		Public     bool `query:"public" doc:"Under --public, let anyone intersect with the set"`
		ShareKeys  bool `query:"share-keys" doc:"Let whoever may intersect with the set also get its keys"`
		AllowEmpty bool `query:"allow-empty" doc:"Let an upload that has no keys replace a set that has some"`
	}
	addition struct {
		rest.WriteTarget
		records.Options
	}
)

var errRulesChanged = problem(http.StatusConflict, "the set has been replaced by one with other key rules; try again")

func (s *Server) put(c echo.Context, in *replacement) (*described, error) {
	asked, err := formatOf(c)
	if err != nil {
		return nil, err
	}
	format, earlier, err := s.beforePut(c, asked)
	if err != nil {
		return nil, err
	}
	content, err := s.openUpload(c, format, earlier)
	if err != nil {
		return nil, err
	}
	defer content.Close()

	created := false
	condition := func(current *store.Version) error {
		created = current == nil
		if err := s.preconditions(c)(current); err != nil || created {
			return err
		}
		if now, _ := formatReplacing(asked, current); now.Rules != format.Rules {
			return errRulesChanged
		}
		// A set that cannot be read may have keys too.
		if content.keys == 0 && !in.AllowEmpty && (current.Count > 0 || current.Err() != nil) {
			return failure.New(failure.EmptyUpload, "the upload has no keys, as when an export has failed, and would empty the set").
				Advise("pass {allow-empty} if that is meant")
		}
		return nil
	}
	info := store.Info{
		Name:       in.Name,
		KeyRules:   format.Descriptor(),
		KeyColumns: keyColumnsOf(content.reader.Header()),
		Public:     in.Public,
		ShareKeys:  in.ShareKeys,
	}
	info, err = s.catalog.store.Put(c.Request().Context(), info, content.feed, condition)
	if err != nil {
		return nil, err
	}
	d := describe(&set{Info: info})
	d.Keyless = content.keyless
	if own, _ := asked.WithOwnRules(); own.Rules != format.Rules {
		d.Warnings = []string{"the set keeps its key rules, " + info.KeyRules}
	}
	if created {
		return answer(http.StatusCreated, d), nil
	}
	return answer(http.StatusOK, d), nil
}

// beforePut returns the format with its rules, and the set that is to be replaced, if there
// is one. It checks the preconditions too, to spare an upload that is bound to be refused.
func (s *Server) beforePut(c echo.Context, asked records.Format) (format records.Format, earlier store.Info, err error) {
	current, err := s.catalog.store.Get(c.Param("name"))
	if err == nil {
		defer current.Release()
		earlier = current.Info
	} else if !errors.Is(err, store.ErrNotFound) {
		return asked, earlier, err
	}
	if err := s.preconditions(c)(current); err != nil {
		return asked, earlier, err
	}
	format, err = formatReplacing(asked, current)
	return format, earlier, err
}

func formatReplacing(asked records.Format, current *store.Version) (records.Format, error) {
	if current == nil {
		return asked.WithOwnRules()
	}
	earlier, err := keys.Parse(current.KeyRules)
	if err != nil {
		return asked.WithOwnRules() // A set that cannot be read has no rules to keep.
	}
	return asked.WithRulesReplacing(earlier)
}

// whileKeyedAs returns a condition that keys which were made for a set still suit it
// when they are written.
func (s *Server) whileKeyedAs(c echo.Context, found store.Info) store.Condition {
	return func(current *store.Version) error {
		if current.KeyRules != found.KeyRules || !slices.Equal(current.KeyColumns, found.KeyColumns) {
			return errRulesChanged
		}
		return s.preconditions(c)(current)
	}
}

func (s *Server) add(c echo.Context, in *addition) (*described, error) {
	format, err := formatOf(c)
	if err != nil {
		return nil, err
	}
	found, err := s.open(c)
	if err != nil {
		return nil, err
	}
	found.release()
	format, err = format.WithRulesOf(found.KeyRules, found.KeyColumns)
	if err != nil {
		return nil, err
	}
	content, err := s.openUpload(c, format, found.Info)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	info, err := s.catalog.store.Patch(c.Request().Context(), in.Name, content.feed, nil, s.whileKeyedAs(c, found.Info))
	d := describe(&set{Info: info})
	d.Keyless = content.keyless
	return answer(http.StatusOK, d), err
}
