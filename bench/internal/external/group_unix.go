//go:build unix

package external

import (
	"io"
	"os/exec"
	"strings"
	"syscall"

	"github.com/kballard/go-shellquote"
)

// A group is a process group that holds both sides and their children. Its leader kills
// it when the leader's input ends, so it cannot outlive the harness, however that ends.
type group struct {
	leader   *exec.Cmd
	lifeline io.Closer
}

// newGroup also has the leader remove a directory, so that no copy of the keys is left behind.
func newGroup(dir string) (*group, error) {
	leader := exec.Command("sh", "-c", `read -r line; rm -rf "$1"; kill -s KILL 0`, "sh", dir)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &group{leader: leader, lifeline: lifeline}, leader.Start()
}

// command has the shell make way for a line that is just one program. A shell that stayed
// would hold the program's output open, and so hide that the program has closed it.
func (*group) command(line string) *exec.Cmd {
	words, err := shellquote.Split(line)
	if err == nil && len(words) > 0 && !strings.ContainsAny(line, ";&|\n") {
		if _, err := exec.LookPath(words[0]); err == nil {
			line = "exec " + line
		}
	}
	return exec.Command("sh", "-c", line)
}

func (g *group) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: g.leader.Process.Pid}
	return cmd.Start()
}

// kill does not count on the leader, which the program may have stopped or ended.
func (g *group) kill() {
	_ = syscall.Kill(-g.leader.Process.Pid, syscall.SIGKILL)
	_ = g.lifeline.Close()
	_ = g.leader.Wait() // It was killed.
}
