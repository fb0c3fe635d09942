// Package e2e holds the tests that start processes: the real command, servers, browsers and NATS.
package e2e

import (
	"os"
	"os/exec"
	"sync/atomic"
	"testing"

	"github.com/setmeet/setmeet/internal/cli"
	"github.com/setmeet/setmeet/internal/testkit/serveproc"
)

func TestMain(m *testing.M) {
	serveproc.Main(m, func() { os.Exit(cli.Main(os.Args[1:])) })
}

// A server is a `setmeet serve` process.
type server struct {
	url   string
	cmd   *exec.Cmd
	ended func() string // waits for that, and returns the log

	replicas []*server // if there are any, requests go to each in turn
	turn     atomic.Int64
}

func start(cmd *exec.Cmd) (*server, error) {
	url, ended, err := serveproc.Start(cmd)
	return &server{url: url, cmd: cmd, ended: ended}, err
}

func (s *server) kill() {
	for _, replica := range s.replicas {
		replica.kill()
	}
	if s.cmd == nil {
		return
	}
	_ = s.cmd.Process.Kill()
	s.ended()
}
