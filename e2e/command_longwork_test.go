//go:build linux

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/setmeet/setmeet/internal/testkit/serveproc"
)

// terminal returns the two ends of a new one.
func terminal(t *testing.T) (screen, device *os.File) {
	t.Helper()
	screen = must(os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0))
	t.Cleanup(func() { screen.Close() })
	must(0, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	name := fmt.Sprint("/dev/pts/", must(unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)))
	return screen, must(os.OpenFile(name, os.O_RDWR|syscall.O_NOCTTY, 0))
}

func interruptOnceShown(t *testing.T, cmd *exec.Cmd, screen *os.File, text string) {
	t.Helper()
	for shown := bufio.NewReader(screen); ; {
		if line := must(shown.ReadString('\r')); strings.Contains(line, "reading") && strings.Contains(line, text) {
			break
		}
	}
	// Only the client gets it, as with a peer on another host.
	must(0, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGINT {
		t.Errorf("it ended with %v", err)
	}
}

// Both inputs are pipes that stay open, so the work lasts as long as the test needs.
func TestLongWorkShowsProgressAndStopsAtCtrlC(t *testing.T) {
	t.Parallel()
	temporary, theirs := t.TempDir(), t.TempDir()+"/fifo"
	must(0, syscall.Mkfifo(theirs, 0o600))
	screen, device := terminal(t)
	cmd := exec.Command("setmeet", "intersect", "-e", serveproc.LoopbackShell, "-", "host:"+theirs)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "TMPDIR="+temporary), device
	mine := must(cmd.StdinPipe())
	must(0, cmd.Start())
	device.Close()
	feed := must(os.OpenFile(theirs, os.O_WRONLY, 0))
	defer feed.Close()
	must(io.WriteString(mine, numbers(0, 100_000)))

	interruptOnceShown(t, cmd, screen, "kB")
	eventually(t, "the peer's end", func() bool {
		_, err := feed.WriteString("more\n")
		return err != nil
	})
	if left := must(os.ReadDir(temporary)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}

func TestHashingADirectoryShowsProgress(t *testing.T) {
	t.Parallel()
	hole := writeFile(t, "")
	must(0, os.Truncate(hole, 1e12))
	screen, device := terminal(t)
	cmd := exec.Command("setmeet", "intersect", filepath.Dir(hole), t.TempDir())
	cmd.Stderr = device
	must(0, cmd.Start())
	device.Close()
	interruptOnceShown(t, cmd, screen, "1.0 TB")
}
