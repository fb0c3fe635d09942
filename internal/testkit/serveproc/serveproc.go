// Package serveproc runs the setmeet command as a process, for tests.
package serveproc

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// LoopbackShell does with its arguments what sshd does, on this machine.
const LoopbackShell = `sh -c 'shift; exec sh -c "$*"' rsh`

// Main is a TestMain that puts the test's own binary on the PATH as setmeet, where it runs main.
func Main(m *testing.M, main func()) {
	// Under -race, every process would otherwise sleep for a second as it exits.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	// The developer's own settings must not reach the tests.
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "SETMEET_") && filepath.Base(os.Args[0]) != "setmeet" {
			os.Unsetenv(name)
		}
	}
	testscript.Main(m, map[string]func(){"setmeet": main})
}

// Command returns `setmeet serve` on a free port.
func Command(args ...string) *exec.Cmd {
	return exec.Command("setmeet", append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
}

// Start runs a server, and returns its URL once it listens. The function that it
// returns waits for the process to end, and gives its log.
func Start(cmd *exec.Cmd) (url string, ended func() string, err error) {
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", nil, err
	}
	var log strings.Builder
	lines := bufio.NewReader(stderr)
	for listening := false; !listening; {
		line, err := lines.ReadString('\n')
		log.WriteString(line)
		if err != nil {
			return "", nil, fmt.Errorf("the server ended with %w: %s", cmd.Wait(), &log)
		}
		url, listening = strings.CutPrefix(strings.TrimSpace(line), "listening on ")
	}
	ended = sync.OnceValue(func() string {
		_, _ = io.Copy(&log, lines)
		_ = cmd.Wait()
		return log.String()
	})
	go ended()
	return url, ended, nil
}
