package transport

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// printWords has a shell run a program on the words, as sshd would, and returns what that received.
func printWords(t *testing.T, shell, home string, words []string) ([]string, error) {
	t.Helper()
	path, err := exec.LookPath(shell)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal("install " + shell)
	}
	if err != nil {
		t.Skip("install " + shell)
	}
	command := remoteCommand(append([]string{"env", "printf", `%s\000`}, words...))
	cmd := exec.Command(path, "-c", strings.Join(command, " "))
	cmd.Dir = home
	cmd.Env = append(cmd.Environ(), "HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_DATA_HOME="+home)
	out, err := cmd.Output()
	return strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"), err
}

func TestQuotedWordsReachTheProgramUnchanged(t *testing.T) {
	words := []string{
		"", "plain", "--key=a,b", "{3F25-04E0}", "x{1,2}", "a=~", "a^b", "#1", "=ls", "~", "it's", "$HOME `id`", "*",
		`\`, `a\\b`, `\'; echo x; '`, "!x", "a!!b", "%self", "é", "\xff",
	}
	for _, word := range words {
		bare := Quote(word) == word
		if bare != (word == "plain" || word == "--key=a,b") {
			t.Errorf("%q is written as %s", word, Quote(word))
		}
	}
	const special = "\\'\"!$`%~=#^*?[]{}()<>|&; \t\ra"
	for _, first := range special {
		for _, second := range special {
			words = append(words, string(first)+string(second))
		}
	}
	for _, shell := range []string{"sh", "bash", "zsh", "fish", "tcsh"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			for _, more := range [][]string{nil, {"a\necho x\nb", "a\n", "\n\n", "\\\n'"}} {
				got, err := printWords(t, shell, home, slices.Concat([]string{"~/a b"}, more, words))
				want := slices.Concat([]string{home + "/a b"}, more, words)
				if err != nil || !slices.Equal(got, want) {
					t.Errorf("got %q, %v", got, err)
				}
			}
		})
	}
}

func TestSplitCommand(t *testing.T) {
	spaced := filepath.Join(t.TempDir(), "my ssh.exe")
	if err := os.WriteFile(spaced, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		line    string
		windows bool
		want    []string
	}{
		{`C:\Tools\ssh.exe -i C:\Users\me\key`, true, []string{`C:\Tools\ssh.exe`, "-i", `C:\Users\me\key`}},
		{`"C:\Program Files\ssh.exe" -F '\\nas\my files\' -v`, true, []string{`C:\Program Files\ssh.exe`, "-F", `\\nas\my files\`, "-v"}},
		{`ssh -i my\ key "a\"b"`, false, []string{"ssh", "-i", "my key", `a"b`}},
		{spaced, true, []string{spaced}},
	} {
		got, err := splitCommand(c.line, c.windows)
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v", c.line, got, err)
		}
	}
}
