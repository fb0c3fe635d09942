package main

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// servers are the processes that a run has started, in one temporary directory.
type servers struct {
	ctx      context.Context
	dir      string
	started  []*exec.Cmd
	versions []string // It has the first line of each program's --version, for the report.
}

func newServers(ctx context.Context) (*servers, error) {
	dir, err := os.MkdirTemp("", "setmeet-peers-")
	return &servers{ctx: ctx, dir: dir}, err
}

func (s *servers) stop() {
	for _, cmd := range s.started {
		_ = cmd.Process.Kill() // It may have ended already.
		_ = cmd.Wait()
	}
	_ = os.RemoveAll(s.dir) // Nothing in it is of further use.
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port), nil
}

// start runs a server, with PORT in its arguments made a free one, and returns its
// address once it listens.
func (s *servers) start(program string, args ...string) (address string, err error) {
	version, err := exec.CommandContext(s.ctx, program, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("%w; install it, or leave it out with -method", err)
	}
	first, _, _ := strings.Cut(string(version), "\n")
	s.versions = append(s.versions, first)
	port, err := freePort()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(s.ctx, program)
	for _, arg := range args {
		cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, "PORT", port))
	}
	cmd.Dir = s.dir
	cmd.Env = []string{} // No setting of the user's reaches the server.
	address = "127.0.0.1:" + port
	if err := cmd.Start(); err != nil {
		return "", err
	}
	s.started = append(s.started, cmd)
	deadline := time.Now().Add(30 * time.Second)
	for time.Now().Before(deadline) && s.ctx.Err() == nil {
		if conn, err := net.Dial("tcp", address); err == nil {
			return address, conn.Close()
		}
		time.Sleep(10 * time.Millisecond)
	}
	return "", fmt.Errorf("%s does not listen on %s", program, address)
}

// setmeet builds the server from the tree that this module is in.
func (s *servers) setmeet() (*url.URL, error) {
	program := filepath.Join(s.dir, "setmeet")
	if out, err := exec.CommandContext(s.ctx, "go", "build", "-C", "../..", "-o", program, "./cmd/setmeet").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("cannot build setmeet: %w\n%s", err, out)
	}
	address, err := s.start(program, "serve", "--listen", "127.0.0.1:PORT", "--data", "data")
	return &url.URL{Scheme: "http", Host: address}, err
}
