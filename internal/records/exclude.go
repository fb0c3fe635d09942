package records

import (
	"bytes"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/keys"
)

// choicesMax is the most {a,b} in one glob. Each multiplies the time of a match.
const choicesMax = 4

// A glob is one pattern of Options.Exclude.
type glob struct {
	pattern string
	// anchored says that it matches a path from the top, and not a name at any depth.
	anchored    bool
	onlyFolders bool
}

func parseGlobs(o Options) (globs []glob, err error) {
	if o.Exclude == "" {
		return nil, nil
	}
	for text := range strings.SplitSeq(o.Exclude, "\n") {
		pattern, onlyFolders := strings.CutSuffix(text, "/")
		anchored := strings.Contains(pattern, "/")
		pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
		switch {
		case pattern == "" || !doublestar.ValidatePattern(pattern):
			return nil, failure.New(failure.BadOption, "%.100q is not a glob", text).
				Advise(`in {exclude}, put \ before a bracket or a brace that is part of a name`)
		case strings.Count(pattern, "{") > choicesMax:
			return nil, failure.New(failure.BadOption, "the glob %.100q has more than the limit of %d braces", text, choicesMax).
				Advise("give {exclude} several times")
		case strings.HasPrefix(text, "!") || strings.HasPrefix(text, "+ ") || strings.HasPrefix(text, "- "):
			return nil, failure.New(failure.BadOption, "%.100q is a rule of git or rsync, and not a plain glob", text).
				Advise(`{exclude} only leaves out; put \ before the sign if it is part of a name`)
		}
		globs = append(globs, glob{pattern, anchored, onlyFolders})
	}
	return globs, nil
}

// matchable spells a glob or a path so that both sides leave out the same files, however
// their systems compose accents.
func matchable(text string, rules keys.Rules) string {
	if !rules.Fold && keys.IsASCII([]byte(text)) {
		return text
	}
	maker := keys.Maker{Rules: keys.Rules{Raw: rules.Raw, Fold: rules.Fold}}
	spelled, _ := maker.Text([]byte(text)) // Only a trimmed text can be refused.
	return string(spelled)
}

// ExcludesEntry reports whether a glob matches this very file or folder. The path is relative,
// with forward slashes.
func (f *Format) ExcludesEntry(path string, isFolder bool) bool {
	if f.globs == nil {
		return false
	}
	path = matchable(path, f.Rules)
	name := path[strings.LastIndexByte(path, '/')+1:]
	for _, g := range f.globs {
		subject := name
		if g.anchored {
			subject = path
		}
		if (isFolder || !g.onlyFolders) && doublestar.MatchUnvalidated(matchable(g.pattern, f.Rules), subject) {
			return true
		}
	}
	return false
}

// Excludes reports whether a file is left out, by its own path or by that of a folder around it.
func (f *Format) Excludes(path string) bool {
	if f.globs == nil {
		return false
	}
	for at := range len(path) {
		if path[at] == '/' && f.ExcludesEntry(path[:at], true) {
			return true
		}
	}
	return f.ExcludesEntry(path, false)
}

// ExcludesKey is Excludes for a file's key. One that is only the content's hash is never left out.
func (f *Format) ExcludesKey(key []byte) bool {
	if f.globs == nil || f.Files == keys.ByContent {
		return false
	}
	if f.Files == keys.ByBoth {
		_, key, _ = bytes.Cut(key, []byte("  "))
	}
	return f.Excludes(string(key))
}
