package keys

import (
	"cmp"

	"github.com/setmeet/setmeet/internal/failure"
)

// A Choice is the user's word on one rule.
type Choice int

// A rule that is left Open takes its default, or follows a stored set.
const (
	Open Choice = iota
	Yes
	No
)

func (c Choice) or(otherwise bool) bool {
	if c == Open {
		return otherwise
	}
	return c == Yes
}

// A Request is what the user asks of the rules.
type Request struct {
	Raw        bool
	Fold, Trim Choice
	Columns    int  // Columns is as in Rules.
	Files      bool // Files says that the records are files.
	By         By   // By is what identifies them, or 0 to leave that open.
	// Peer is what a message calls the side whose rules are adopted. It is empty for a stored set.
	Peer string
}

// Rules fills in the defaults: text is trimmed and paths are not, and a file is
// identified by its content.
func (q Request) Rules() (Rules, error) {
	rules := Rules{
		Raw:     q.Raw,
		Fold:    q.Fold.or(false),
		Trim:    q.Trim.or(!q.Raw && !q.Files),
		Columns: q.Columns,
	}
	if q.Files {
		rules.Files = cmp.Or(q.By, ByContent)
	}
	if rules.Files == ByContent && (rules.Raw || rules.Fold || rules.Trim) {
		return Rules{}, failure.New(failure.BadOption, "a file's content is compared exactly").
			Advise("{raw}, {ignore-case} and {trim} are for {by} path or both")
	}
	return rules, nil
}

// Replacing returns the rules for a set that takes the place of another. What the
// request leaves open of folding and trimming stays as it was, so that those who
// use the set keep their answers.
func (q Request) Replacing(earlier Rules) (Rules, error) {
	rules, err := q.Rules()
	bothText := rules.Files == 0 && earlier.Files == 0
	bothPaths := rules.Files.hasPath() && earlier.Files.hasPath()
	if err == nil && !rules.Raw && (bothText || bothPaths) {
		rules.Fold = q.Fold.or(earlier.Fold)
		rules.Trim = q.Trim.or(earlier.Trim)
	}
	return rules, err
}

// Adopt returns a stored set's rules, provided that its keys are of the same kind
// and that nothing in the request contradicts them.
func (q Request) Adopt(descriptor string) (Rules, error) {
	rules, err := Parse(descriptor)
	if err != nil {
		return Rules{}, err
	}
	if err := q.checkKind(rules); err != nil {
		return Rules{}, err
	}
	without := "it was made without "
	if q.Peer != "" {
		without = "leave out "
	}
	switch {
	case q.Raw && !rules.Raw:
		return Rules{}, q.conflict("compares text, not exact bytes", without+"{raw}")
	case q.Fold == Yes && !rules.Fold:
		return Rules{}, q.conflict("tells upper case from lower", without+"{ignore-case}")
	case q.Fold == No && rules.Fold:
		return Rules{}, q.conflict("ignores case", "leave out {no-ignore-case}")
	case q.Trim == Yes && !rules.Trim:
		return Rules{}, q.conflict("keeps the space around its keys", without+"{trim}")
	case q.Trim == No && rules.Trim:
		return Rules{}, q.conflict("ignores the space around its keys", without+"{no-trim}")
	}
	return rules, nil
}

// Owner returns what a message calls the side whose rules are adopted.
func (q Request) Owner() string { return cmp.Or(q.Peer, "the set") }

func (q Request) conflict(whatTheOwnerDoes, advice string) error {
	return failure.New(failure.KeyRules, "%s %s, so its keys cannot be compared that way", q.Owner(), whatTheOwnerDoes).Advise(advice)
}

func (q Request) checkKind(stored Rules) error {
	switch {
	case stored.Files != 0 && !q.Files:
		return failure.New(failure.KeyRules, "%s holds files, by %v, so this side must be a directory", q.Owner(), stored.Files)
	case stored.Files == 0 && q.Files && q.Peer != "":
		return failure.New(failure.KeyRules, "%s holds text, so this side must be a file of lines or a table", q.Peer)
	case stored.Files == 0 && q.Files:
		return failure.New(failure.KeyRules, "the set holds text, not files").
			Advise("compare it with a file of lines or a table, or store it from a directory")
	case q.By != 0 && q.By != stored.Files:
		return failure.New(failure.KeyRules, "%s's files are identified by %v", q.Owner(), stored.Files).
			Advise("leave out {by}")
	case stored.Columns == q.Columns:
		return nil
	case stored.Columns == 0:
		return failure.New(failure.KeyRules, "%s's keys are single texts, and these have %d columns", q.Owner(), q.Columns).
			Advise("name one column in {key}")
	}
	return failure.New(failure.KeyRules, "%s's keys have %d columns", q.Owner(), stored.Columns).
		Advise("name as many in {key}")
}
