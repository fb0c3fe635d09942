package runfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Request says what to measure. Its tags describe the body of POST /v1/runs.
type Request struct {
	Kind      string   `json:"kind,omitempty" enum:"intersect,lock"`
	Suite     string   `json:"suite,omitempty" enum:"quick,standard" doc:"quick, if there are no workloads"`
	Workloads []Wanted `json:"workloads,omitempty" doc:"Each is a name, {mine, theirs, common, key_bytes}, or {sets: [A, B]}. A lock's is a name such as 8-saturated"`
	Methods   []string `json:"methods,omitempty"`
	Links     []string `json:"links,omitempty"`
	Trials    int      `json:"trials,omitempty"`
	Seed      *uint64  `json:"seed,omitempty"`
	Label     string   `json:"label,omitempty"`
}

// Check refuses what no kind of run takes.
func (r *Request) Check() error {
	switch {
	case r.Kind != "" && r.Kind != Intersect && r.Kind != Lock:
		return fmt.Errorf("there is no kind of run %.50q; there are intersect and lock", r.Kind)
	case r.Suite != "" && r.Suite != "quick" && r.Suite != "standard":
		return fmt.Errorf("there is no suite %.50q; there are quick and standard", r.Suite)
	case r.Trials < 0 || r.Trials > 1000:
		return errors.New("trials must be from 1 to 1000")
	case utf8.RuneCountInString(r.Label) > 200:
		return errors.New("a label may have 200 characters")
	case len(r.Workloads) > 100:
		return errors.New("a run may have 100 workloads")
	}
	return nil
}

// Pick returns those that are wanted, in their own order, or all if none is.
func Pick[T any](kind string, wanted []string, all []T, name func(T) string) ([]T, error) {
	var known []string
	for _, one := range all {
		known = append(known, name(one))
	}
	for _, one := range wanted {
		if !slices.Contains(known, one) {
			return nil, fmt.Errorf("there is no %s %.50q here; there are %s", kind, one, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return len(wanted) > 0 && !slices.Contains(wanted, name(one)) }), nil
}

// Wanted is a workload by its name, its sizes, or two stored sets.
type Wanted struct {
	Name     string   `json:"-"`
	Mine     int      `json:"mine,omitempty"`
	Theirs   int      `json:"theirs,omitempty"`
	Common   int      `json:"common,omitempty"`
	KeyBytes int      `json:"key_bytes,omitempty"`
	Sets     []string `json:"sets,omitempty"`
}

// UnmarshalJSON takes a string for a name.
func (w *Wanted) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		if err := json.Unmarshal(data, &w.Name); err != nil || w.Name != "" {
			return err
		}
	}
	type fields Wanted
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.DisallowUnknownFields()
	if decoder.Decode((*fields)(w)) != nil || data[0] != '{' || w.Sets != nil && (len(w.Sets) != 2 || w.Mine|w.Theirs|w.Common|w.KeyBytes != 0) {
		return errors.New(`a workload is a name, {"mine": N, "theirs": M, "common": C, "key_bytes": K}, or {"sets": [A, B]}`)
	}
	return nil
}

// MarshalJSON is the inverse of UnmarshalJSON.
func (w Wanted) MarshalJSON() ([]byte, error) {
	if w.Name != "" {
		return json.Marshal(w.Name)
	}
	type fields Wanted
	return json.Marshal(fields(w))
}

// ParseWanted reads NAME or N,M,COMMON[,KEYBYTES]. A number may be written as 1e6.
func ParseWanted(text string) (w Wanted, err error) {
	parts := strings.Split(text, ",")
	if len(parts) == 1 && text != "" {
		return Wanted{Name: text}, nil
	}
	for i, to := range []*int{&w.Mine, &w.Theirs, &w.Common, &w.KeyBytes}[:min(len(parts), 4)] {
		n, err := strconv.ParseFloat(strings.TrimSpace(parts[i]), 64)
		if *to = int(min(n, 1<<31-1)); err != nil || float64(*to) != n || len(parts) < 3 || len(parts) > 4 {
			return w, fmt.Errorf("--workload %s: want a name, or MINE,THEIRS,COMMON and perhaps KEYBYTES", text)
		}
	}
	return w, nil
}

// String is the inverse of ParseWanted.
func (w Wanted) String() string {
	switch {
	case w.Name != "":
		return w.Name
	case w.KeyBytes != 0:
		return fmt.Sprintf("%d,%d,%d,%d", w.Mine, w.Theirs, w.Common, w.KeyBytes)
	}
	return fmt.Sprintf("%d,%d,%d", w.Mine, w.Theirs, w.Common)
}
