package transport

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestQuotedWordsReachTheProgramUnchanged(t *testing.T) {
	words := []string{"", "plain", "--key=a,b", "{3F25-04E0}", "x{1,2}", "a=~", "a^b", "#1", "=ls", "~", "it's", "$HOME `id`", "a\nb", "a\n", "*", `\`, "!x", "é"}
	for _, word := range words {
		if bare := Quote(word) == word; bare != (word == "plain" || word == "--key=a,b") {
			t.Errorf("%q is written as %s", word, Quote(word))
		}
	}
	for _, shell := range []string{"sh", "bash", "zsh"} {
		if _, err := exec.LookPath(shell); err != nil {
			continue
		}
		out, err := exec.Command(shell, "-c", `printf '%s\000' `+Quote(words...)).Output()
		got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")
		if err != nil || !slices.Equal(got, words) {
			t.Errorf("%s: got %q, %v", shell, got, err)
		}
	}
}
