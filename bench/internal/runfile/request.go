package runfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/setmeet/setmeet/internal/failure"
)

// The kinds of run.
const (
	Intersect = "intersect"
	Lock      = "lock"
)

// A Request says what to measure. Its tags describe the body of POST /v1/runs.
type Request struct {
	Kind      string         `json:"kind,omitempty" enum:"intersect,lock"`
	Suite     string         `json:"suite,omitempty" enum:"quick,standard" doc:"quick, if there are no workloads"`
	Workloads []WorkloadSpec `json:"workloads,omitempty" doc:"Each is a name, {mine, theirs, common, key_bytes}, or {sets: [A, B]}. A lock's is a name such as 8-saturated"`
	Methods   []string       `json:"methods,omitempty"`
	Links     []string       `json:"links,omitempty"`
	Trials    int            `json:"trials,omitempty"`
	Seed      *uint64        `json:"seed,omitempty"`
	Label     string         `json:"label,omitempty"`
	Commit    string         `json:"commit,omitempty" maxLength:"200" doc:"The revision that is measured; by default that of the program"`
	Branch    string         `json:"branch,omitempty" maxLength:"200" doc:"The branch that the commit is on"`
	Testbed   string         `json:"testbed,omitempty" maxLength:"200" doc:"A name for the machine that measures"`
}

// Check refuses a request that is wrong for every kind of run.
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
	return cmp.Or(CheckTag("commit", r.Commit), CheckTag("branch", r.Branch), CheckTag("testbed", r.Testbed))
}

// CheckTag refuses a commit, branch or testbed that is not one short line of text.
// The noun says in an error which it is.
func CheckTag(noun, tag string) error {
	if utf8.RuneCountInString(tag) > 200 {
		return fmt.Errorf("a %s may have 200 characters", noun)
	}
	unprintable := strings.ContainsFunc(tag, func(c rune) bool { return !unicode.IsPrint(c) })
	if unprintable || !utf8.ValidString(tag) {
		return fmt.Errorf("the %s %.50q has a character that cannot be printed", noun, tag)
	}
	return nil
}

// TagFlags returns the flags that give a command the request's commit, branch and testbed.
func (r *Request) TagFlags() []string {
	var words []string
	for _, tag := range [][2]string{{"--commit", r.Commit}, {"--branch", r.Branch}, {"--testbed", r.Testbed}} {
		if tag[1] != "" {
			words = append(words, tag[:]...)
		}
	}
	return words
}

// Pick returns the members of all whose names are wanted, in the order of all. If
// none is wanted it returns every one. The noun says in an error what they are.
func Pick[T any](noun string, wanted []string, all []T, name func(T) string) ([]T, error) {
	var known []string
	var picked []T
	for _, one := range all {
		known = append(known, name(one))
		if len(wanted) == 0 || slices.Contains(wanted, name(one)) {
			picked = append(picked, one)
		}
	}
	for _, one := range wanted {
		if !slices.Contains(known, one) {
			return nil, fmt.Errorf("there is no %s %.50q here; there are %s", noun, one, strings.Join(known, ", "))
		}
	}
	return picked, nil
}

// A WorkloadSpec asks for a workload in one of three ways: by its name, by the sizes
// of sets to generate, or by the names of two sets that exist.
type WorkloadSpec struct {
	Name     string   `json:"-"` // In JSON, a name stands in place of the whole object.
	Mine     int      `json:"mine,omitempty"`
	Theirs   int      `json:"theirs,omitempty"`
	Common   int      `json:"common,omitempty"`
	KeyBytes int      `json:"key_bytes,omitempty"`
	Sets     []string `json:"sets,omitempty"`
}

// specFields is a WorkloadSpec without its JSON methods.
type specFields WorkloadSpec

var errSpecJSON = errors.New(`a workload is a name, {"mine": N, "theirs": M, "common": C, "key_bytes": K}, or {"sets": [A, B]}`)

// UnmarshalJSON reads a string as a name, and an object as sizes or sets.
func (w *WorkloadSpec) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		if err := json.Unmarshal(data, &w.Name); err != nil {
			return err
		}
		if w.Name == "" {
			return errSpecJSON
		}
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode((*specFields)(w))
	if err != nil || data[0] != '{' {
		return errSpecJSON
	}
	hasSizes := w.Mine != 0 || w.Theirs != 0 || w.Common != 0 || w.KeyBytes != 0
	if w.Sets != nil && (len(w.Sets) != 2 || hasSizes) {
		return errSpecJSON
	}
	return nil
}

// MarshalJSON is the inverse of UnmarshalJSON.
func (w WorkloadSpec) MarshalJSON() ([]byte, error) {
	if w.Name != "" {
		return json.Marshal(w.Name)
	}
	return json.Marshal(specFields(w))
}

// ParseWorkloadSpec reads NAME or MINE,THEIRS,COMMON[,KEYBYTES]. A number may be written as 1e6.
func ParseWorkloadSpec(text string) (WorkloadSpec, error) {
	parts := strings.Split(text, ",")
	if len(parts) == 1 && text != "" {
		return WorkloadSpec{Name: text}, nil
	}
	malformed := failure.New(failure.BadOption, "%.50q is not a workload", text).
		Advise("{workload} takes a name, or MINE,THEIRS,COMMON and perhaps KEYBYTES")
	if len(parts) < 3 || len(parts) > 4 {
		return WorkloadSpec{}, malformed
	}
	var sizes [4]int
	for i, part := range parts {
		number, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		sizes[i] = int(min(number, math.MaxInt32))
		if err != nil || float64(sizes[i]) != number {
			return WorkloadSpec{}, malformed
		}
	}
	return WorkloadSpec{Mine: sizes[0], Theirs: sizes[1], Common: sizes[2], KeyBytes: sizes[3]}, nil
}

// String is the inverse of ParseWorkloadSpec.
func (w WorkloadSpec) String() string {
	switch {
	case w.Name != "":
		return w.Name
	case w.KeyBytes != 0:
		return fmt.Sprintf("%d,%d,%d,%d", w.Mine, w.Theirs, w.Common, w.KeyBytes)
	}
	return fmt.Sprintf("%d,%d,%d", w.Mine, w.Theirs, w.Common)
}
