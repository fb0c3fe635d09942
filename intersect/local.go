package intersect

import "github.com/setmeet/setmeet/internal/ids"

// Intersect returns what the Set shares with another in the same process. That needs no
// session, so the Result counts no bytes or messages.
func (s *Set) Intersect(theirs *Set) *Result {
	shared := ids.Common(s.sorted, theirs.sorted)
	return &Result{
		Mine: s.Len(), Theirs: theirs.Len(), Common: shared.Count(),
		Exact:  true,
		set:    s,
		shared: &lazyMarks{build: func() ids.Bitmap { return shared }},
	}
}
