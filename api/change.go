package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/server/store"
	"github.com/setmeet/setmeet/intersect"
)

// changeMax bounds a PATCH, which is read whole.
const changeMax = 64 << 20

// changeCharge is the most of a PATCH's body that may have to be held.
func changeCharge(r *http.Request) int64 {
	if r.ContentLength < 0 || r.Header.Get("Content-Encoding") != "" {
		return changeMax
	}
	return min(r.ContentLength, changeMax)
}

// A change holds pointers so that a null is not read as "".
type change struct {
	Add    []*string `json:"add,omitempty"`
	Remove []*string `json:"remove,omitempty"`
}

// readChange returns the keys of a PATCH.
func (s *Server) readChange(r *http.Request, found *set) (add, remove [][]byte, err error) {
	rules, err := keys.Parse(found.KeyRules)
	if err != nil {
		return nil, nil, err
	}
	limit, limitName := s.config.MaxUpload, "{max-upload}"
	if limit > changeMax {
		limit, limitName = changeMax, "for a PATCH; POST lines to …/elements instead"
	}
	content, err := s.openBody(r, limit, limitName)
	if err != nil {
		return nil, nil, err
	}
	defer content.Close()
	text, err := io.ReadAll(content)
	if err != nil {
		return nil, nil, err
	}
	asked, err := parseChange(bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil {
		return nil, nil, err
	}
	if slices.Contains(asked.Add, nil) || slices.Contains(asked.Remove, nil) {
		return nil, nil, problem(http.StatusUnprocessableEntity, "null is not a key")
	}
	if add, err = keysToAdd(asked.Add, rules); err != nil {
		return nil, nil, err
	}
	err = found.use(func(stored *intersect.Set, _ func() error) (err error) {
		remove, err = keysToRemove(asked.Remove, rules, stored)
		return err
	})
	removed := map[string]bool{}
	for _, key := range remove {
		removed[string(key)] = true
	}
	for _, key := range add {
		if removed[string(key)] {
			return nil, nil, problem(http.StatusUnprocessableEntity, "the key %.100q is both added and removed", key)
		}
	}
	return add, remove, err
}

// parseChange uses the JSON package that refuses what encoding/json would mend or
// drop: a broken character, or a field given twice.
func parseChange(text []byte) (asked change, err error) {
	const want = `want {"add": ["key", …], "remove": ["key", …]}`
	var syntax *jsontext.SyntacticError
	var meaning *json.SemanticError
	switch err := json.Unmarshal(text, &asked, json.RejectUnknownMembers(true)); {
	case errors.As(err, &syntax):
		return asked, problem(http.StatusBadRequest, "the body is not JSON at byte %d: %.100v; %s", syntax.ByteOffset, syntax.Err, want)
	case errors.As(err, &meaning):
		return asked, problem(http.StatusUnprocessableEntity, "the value at %.100q has no place there; %s", meaning.JSONPointer, want)
	default:
		return asked, err
	}
}

func keysToAdd(texts []*string, rules keys.Rules) (found [][]byte, err error) {
	for _, text := range texts {
		key, ok, err := rules.Key([]byte(*text))
		if err != nil {
			return nil, err
		}
		if ok {
			found = append(found, key)
		}
	}
	return found, nil
}

// keysToRemove takes a text that ends in a line end for that very key if the set has
// it, and otherwise for a line.
func keysToRemove(texts []*string, rules keys.Rules, stored *intersect.Set) (found [][]byte, err error) {
	for _, text := range texts {
		candidates, err := rules.StoredKeys([]byte(*text))
		if err != nil {
			return nil, err
		}
		for i, key := range candidates {
			if i == len(candidates)-1 || stored.Indexes(nil, key)[0] >= 0 {
				found = append(found, key)
				break
			}
		}
	}
	return found, nil
}

func (s *Server) patch(c echo.Context, in *rest.WriteTarget) (*described, error) {
	found, err := s.open(c)
	if err != nil {
		return nil, err
	}
	defer found.release()
	// The body is parsed in memory, so wait for room there.
	size := changeCharge(c.Request())
	if err := s.changes.Acquire(c.Request().Context(), size); err != nil {
		return nil, err
	}
	defer s.changes.Release(size)
	add, remove, err := s.readChange(c.Request(), found)
	if err != nil {
		return nil, err
	}
	info, err := s.catalog.store.Patch(c.Request().Context(), in.Name, store.FeedOf(add), remove, s.whileKeyedAs(c, found.Info))
	if err != nil {
		return nil, err
	}
	return answer(http.StatusOK, describe(&set{Info: info})), nil
}
