package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestDocumentedExamples runs each page's console blocks in one shell, against a
// new server. In their output, … stands for any text.
func TestDocumentedExamples(t *testing.T) {
	t.Parallel()
	ran := 0
	for _, page := range must(filepath.Glob("../../docs/*.md")) {
		var script, want string
		for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			for line := range strings.Lines(block[1]) {
				if command, ok := strings.CutPrefix(line, "$ "); ok {
					script, ran = script+command, ran+1
				} else {
					want += strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*")
				}
			}
		}
		if script == "" {
			continue
		}
		cmd := exec.Command("sh", "-ec", strings.ReplaceAll(script, "http://127.0.0.1:8080", startServer(t).url))
		cmd.Dir = t.TempDir()
		if got, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(`\A`+want+`\z`).Match(got) {
			t.Errorf("%s: %v\n%s\nwant\n%s", page, err, got, want)
		}
	}
	if ran == 0 {
		t.Error("found no examples")
	}
}
