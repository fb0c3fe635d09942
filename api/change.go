package api

import (
	"bytes"
	"context"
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
)

// changeMax bounds a PATCH, which is read whole.
const changeMax = rest.ChangeMax

// smallChangeMax is the size of a change that is read straight into memory, and is not counted there.
const smallChangeMax = 64 << 10

// receiveChange returns the body of a PATCH, as holdInMemory does.
func (s *Server) receiveChange(r *http.Request, name string) (text []byte, release func(), err error) {
	limit, limitName := s.config.MaxUpload, "{max-upload}"
	if limit > changeMax {
		limit, limitName = changeMax, "for a PATCH; POST lines to …/elements instead"
	}
	content, err := s.openBody(r, limit, limitName)
	if err != nil {
		return nil, nil, err
	}
	defer content.Close()
	return s.holdInMemory(r.Context(), name, content)
}

// holdInMemory reads a change to a set. A large one goes to the disk as it arrives, and takes room in
// memory only once it is whole, so a slow sender holds up nobody. Calling release frees that room.
func (s *Server) holdInMemory(ctx context.Context, name string, content io.Reader) (text []byte, release func(), err error) {
	start, err := io.ReadAll(io.LimitReader(content, smallChangeMax))
	if err != nil || len(start) < smallChangeMax {
		return start, func() {}, err
	}

	file, remove, err := s.catalog.store.Scratch(name)
	if err != nil {
		return nil, nil, err
	}
	defer remove()
	size, err := io.Copy(file, io.MultiReader(bytes.NewReader(start), content))
	if err != nil {
		return nil, nil, err
	}
	if err := s.changes.Acquire(ctx, size); err != nil {
		return nil, nil, err
	}
	release = func() { s.changes.Release(size) }
	text = make([]byte, size)
	if _, err := file.ReadAt(text, 0); err != nil {
		release()
		return nil, nil, err
	}
	return text, release, nil
}

// A change holds pointers so that a null is not read as "".
type change struct {
	Add    []*string `json:"add,omitempty"`
	Remove []*string `json:"remove,omitempty"`
}

// keysOfChange returns the keys that the body of a PATCH names.
func keysOfChange(text []byte, found *set) (add, remove [][]byte, err error) {
	rules, err := keys.Parse(found.KeyRules)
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
	if remove, err = keysToRemove(asked.Remove, rules, found); err != nil {
		return nil, nil, err
	}
	removed := map[string]bool{}
	for _, key := range remove {
		removed[string(key)] = true
	}
	for _, key := range add {
		if removed[string(key)] {
			return nil, nil, problem(http.StatusUnprocessableEntity, "the key %.100q is both added and removed", key)
		}
	}
	return add, remove, nil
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
func keysToRemove(texts []*string, rules keys.Rules, stored *set) (found [][]byte, err error) {
	for _, text := range texts {
		candidates, err := rules.StoredKeys([]byte(*text))
		if err != nil {
			return nil, err
		}
		for i, key := range candidates {
			meant := i == len(candidates)-1
			if !meant {
				if meant, err = stored.has(key); err != nil {
					return nil, err
				}
			}
			if meant {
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
	text, release, err := s.receiveChange(c.Request(), in.Name)
	if err != nil {
		return nil, err
	}
	defer release()
	add, remove, err := keysOfChange(text, found)
	if err != nil {
		return nil, err
	}
	info, err := s.catalog.store.Patch(c.Request().Context(), in.Name, store.FeedOf(add), remove, s.whileKeyedAs(c, found.Info))
	if err != nil {
		return nil, err
	}
	return answer(http.StatusOK, describe(&set{Info: info})), nil
}
