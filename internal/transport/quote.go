package transport

import (
	"os/exec"
	"regexp"
	"strings"

	"github.com/kballard/go-shellquote"
)

var (
	// plainWord means itself in every shell. In zsh a leading = stands for a command's path, and
	// in fish %self for the shell's process.
	plainWord = regexp.MustCompile(`^[\w@+:,./-][\w@%+=:,./-]*$`)
	home      = regexp.MustCompile(`^~[\w.-]*/`)
)

// escapeOutsideQuotes leaves single quotes for each character that some shell acts on inside
// them: fish on a backslash, and csh on an exclamation mark. Outside, all take the same escapes.
var escapeOutsideQuotes = strings.NewReplacer(`'`, `'\''`, `\`, `'\\'`, `!`, `'\!'`)

// Quote returns a command line that a shell splits into the given words. The library that
// splits lines is not used for this, because it leaves bare what zsh and bash expand, as in x{1} and a=~.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + escapeOutsideQuotes.Replace(word) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// splitCommand splits a command line of this machine into words, as a POSIX shell would. On
// Windows a backslash separates the parts of a path, so there it escapes nothing.
func splitCommand(line string, windows bool) ([]string, error) {
	_, err := exec.LookPath(line)
	if err == nil {
		return []string{line}, nil // A program's path alone needs no quotes, whatever it holds.
	}
	if !windows {
		return shellquote.Split(line)
	}
	// No argument can hold a NUL, so that stands in for the backslash meanwhile.
	words, err := shellquote.Split(strings.ReplaceAll(line, `\`, "\x00"))
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "\x00", `\`)
	}
	return words, err
}

// remoteCommand returns the words as a remote shell must be given them, whichever shell it is.
func remoteCommand(words []string) []string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quoteAfterHome(word)
	}
	line := strings.Join(quoted, " ")
	if !strings.Contains(line, "\n") {
		return quoted
	}
	// csh ends a command at a line feed even in quotes, and runs the rest as another. So sh is
	// given the command, and makes the line feeds. The dot keeps it from dropping one at the end.
	script := `lf=$(printf '\n.'); lf=${lf%.}; exec ` + strings.ReplaceAll(line, "\n", `'"$lf"'`)
	return []string{"sh", "-c", Quote(script)}
}

// quoteAfterHome keeps the remote shell from seeing anything in a word but a leading ~/.
func quoteAfterHome(word string) string {
	prefix := home.FindString(word)
	return prefix + Quote(word[len(prefix):])
}
