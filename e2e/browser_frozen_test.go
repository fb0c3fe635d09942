//go:build unix

package e2e

import (
	"syscall"
	"testing"
)

func TestPageSaysThatTheServerIsFrozen(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	b := openPage(t, s.url)
	b.choose("set", "sample-1k")
	b.choose("size", "3")
	pause(s.cmd.Process)
	b.eval(`$("run").click()`)
	b.until(`$("silence").checkVisibility()`)
	must(0, s.cmd.Process.Signal(syscall.SIGCONT))
	b.until(`$("working").hidden`)
	b.wantText("headline", "250 keys in common")
}
