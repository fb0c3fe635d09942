package intersectbench

import (
	"errors"
	"fmt"
	"slices"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// A setPair is a workload's two sets in memory, each of distinct keys.
type setPair struct {
	runfile.Workload
	mine, theirs [][]byte
	// shared is the right answer: for each of mine, whether theirs has it.
	shared []bool
}

// check returns an error that says how a result differs from the right one, if it does.
func (p *setPair) check(shared []bool) error {
	if len(shared) != len(p.shared) {
		return fmt.Errorf("the result is wrong: it covers %d keys of %d", len(shared), len(p.shared))
	}
	var missed, invented int
	for i, right := range p.shared {
		if right && !shared[i] {
			missed++
		}
		if !right && shared[i] {
			invented++
		}
	}
	if missed+invented > 0 {
		return fmt.Errorf("the result is wrong: it lacks %d of the %d shared keys, and has %d of the %d others", missed, p.Common, invented, p.Mine-p.Common)
	}
	return nil
}

// load reads or generates a workload's sets.
func (r *runner) load(w plannedWorkload) (*setPair, error) {
	mine, theirs, err := r.keysOf(w)
	if err != nil {
		return nil, err
	}
	if r.Against != "" {
		replaceLineFeeds(theirs)
		replaceLineFeeds(mine)
	}
	return newSetPair(runfile.Workload{Name: w.Name, Sweep: w.sweep}, mine, theirs), nil
}

func (r *runner) keysOf(w plannedWorkload) (mine, theirs [][]byte, err error) {
	if w.sets == nil {
		return w.Elements(r.seed)
	}
	if r.Keys == nil {
		return nil, nil, errors.New("the workload names sets, and the options have no way to read them")
	}
	mine, err = r.Keys(w.sets[0])
	if err != nil {
		return nil, nil, err
	}
	theirs, err = r.Keys(w.sets[1])
	return mine, theirs, err
}

// newSetPair drops repeated keys and fills in the workload's sizes. The right answer
// comes from a plain map, and not from how the sets were made.
func newSetPair(w runfile.Workload, mine, theirs [][]byte) *setPair {
	type sides struct{ mine, theirs bool }
	seen := make(map[string]sides, len(theirs))
	pair := &setPair{Workload: w}
	keyBytes := 0
	pair.theirs = slices.DeleteFunc(theirs, func(key []byte) (repeated bool) {
		if seen[string(key)].theirs {
			return true
		}
		seen[string(key)] = sides{theirs: true}
		keyBytes += len(key)
		return false
	})
	pair.mine = slices.DeleteFunc(mine, func(key []byte) (repeated bool) {
		in := seen[string(key)]
		if in.mine {
			return true
		}
		seen[string(key)] = sides{mine: true, theirs: in.theirs}
		keyBytes += len(key)
		pair.shared = append(pair.shared, in.theirs)
		if in.theirs {
			pair.Common++
		}
		return false
	})
	pair.Mine = len(pair.mine)
	pair.Theirs = len(pair.theirs)
	hundredths := 100 * keyBytes / max(pair.Mine+pair.Theirs, 1)
	pair.KeyBytes = float64(hundredths) / 100
	return pair
}

// replaceLineFeeds changes generated keys so that they can be uploaded as lines.
func replaceLineFeeds(keys [][]byte) {
	for _, key := range keys {
		for i, c := range key {
			if c == '\n' {
				key[i]++
			}
		}
	}
}
