package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/setmeet/setmeet/internal/keys"
)

// changeMax bounds a PATCH, which is read whole.
const changeMax = 64 << 20

// A change holds pointers because encoding/json would read a null as "".
type change struct {
	Add    []*string `json:"add,omitempty"`
	Remove []*string `json:"remove,omitempty"`
}

// readChange returns the keys of a PATCH.
func (s *Server) readChange(r *http.Request, rules keys.Rules) (add, remove [][]byte, err error) {
	limit, limitName := s.config.MaxUpload, "--max-upload"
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
	if add, err = keysOf(asked.Add, rules); err == nil {
		remove, err = keysOf(asked.Remove, rules)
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
	return add, remove, err
}

func parseChange(text []byte) (asked change, err error) {
	const want = `want {"add": ["key", …], "remove": ["key", …]}`
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	var wrongType *json.UnmarshalTypeError
	switch err := decoder.Decode(&asked); {
	case !utf8.Valid(text) || !json.Valid(text): // the decoder would mend the one, and stop at a first value
		return asked, problem(http.StatusBadRequest, "the body is not JSON in UTF-8; %s", want)
	case errors.As(err, &wrongType):
		return asked, problem(http.StatusUnprocessableEntity, "the %s before byte %d has no place there; %s", wrongType.Value, wrongType.Offset, want)
	case err != nil:
		return asked, problem(http.StatusUnprocessableEntity, "%.200v; %s", err, want)
	}
	return asked, nil
}

func keysOf(texts []*string, rules keys.Rules) (found [][]byte, err error) {
	for _, text := range texts {
		if text == nil {
			return nil, problem(http.StatusUnprocessableEntity, "null is not a key")
		}
		if key, ok := rules.Key([]byte(*text)); ok {
			found = append(found, key)
		}
	}
	return found, nil
}
