package session

import (
	"errors"
	"fmt"

	"github.com/setmeet/setmeet/internal/ids"
	"github.com/setmeet/setmeet/internal/parallel"
	"github.com/setmeet/setmeet/intersect"
)

var errStaleKeys = errors.New("the keys are no longer those that were first read")

// IntersectLocal gives what a session would, for a side in the same process. If onlyTheirs
// is not nil, it gets each key that only they have, in the order that a session brings them.
func (s Side) IntersectLocal(theirs Side, onlyTheirs func(key []byte) error) (*intersect.Result, error) {
	if s.KeyRules != theirs.KeyRules {
		return nil, fmt.Errorf("%w: mine are %q, and theirs %q", intersect.ErrKeyRules, s.KeyRules, theirs.KeyRules)
	}
	result := s.Set.Intersect(theirs.Set)
	if onlyTheirs == nil || result.Common == result.Theirs {
		return result, nil
	}
	theirResult := theirs.Set.Intersect(s.Set)
	isOnlyTheirs := func(index int) bool { return !theirResult.SharedAt(index) }
	keys := theirs.Keys
	if theirs.KeysAt != nil {
		keys = theirs.KeysAt(isOnlyTheirs)
	}
	visited := ids.NewBitmap(result.Theirs)
	batches := parallel.Locate(theirs.Set.Indexes, func(key []byte, index int) error {
		switch {
		case index < 0:
			return errStaleKeys
		case isOnlyTheirs(index) && visited.Mark(index):
			return onlyTheirs(key)
		}
		return nil
	})
	if err := batches.Feed(keys); err != nil {
		return nil, err
	}
	if visited.Count() < result.Theirs-result.Common {
		return nil, errStaleKeys
	}
	return result, nil
}
