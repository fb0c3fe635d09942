package transport

import (
	"regexp"
	"strings"
)

var (
	// plainWord means itself in every shell. In zsh, a leading = stands for a command's path.
	plainWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)
	home      = regexp.MustCompile(`^~[\w.-]*/`)
)

// Quote returns a command line that a shell splits into the given words. The library that
// splits lines is not used for this, because it leaves bare what zsh and bash expand, as in x{1} and a=~.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// quoteAfterHome keeps the remote shell from seeing anything in a word but a leading ~/.
func quoteAfterHome(word string) string {
	prefix := home.FindString(word)
	return prefix + Quote(word[len(prefix):])
}
