//go:build linux

package e2e

import (
	"bufio"
	"crypto/ed25519"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

// startSSH listens for one login with the password "secret", and runs its command in sh. It
// returns OpenSSH's command line for that.
func startSSH(t *testing.T) (rsh string) {
	need(t, "install OpenSSH's client", "ssh")
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if string(password) != "secret" {
			return nil, errors.New("the password is wrong")
		}
		return &ssh.Permissions{}, nil
	}}
	_, key, _ := ed25519.GenerateKey(nil)
	config.AddHostKey(must(ssh.NewSignerFromKey(key)))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			serveLogin(conn, config)
		}
	}()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return "ssh -F /dev/null -o PubkeyAuthentication=no -o IdentityAgent=none -o UserKnownHostsFile=/dev/null -p " + port
}

func serveLogin(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, offered, global, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(global)
	for offer := range offered {
		channel, requests, _ := offer.Accept()
		for request := range requests {
			_ = request.Reply(true, nil)
			var run struct{ Command string }
			if request.Type != "exec" || ssh.Unmarshal(request.Payload, &run) != nil {
				continue
			}
			cmd := exec.Command("sh", "-c", run.Command)
			cmd.Stdin = channel
			cmd.Stdout = channel
			_ = cmd.Run()
			channel.Close()
		}
	}
}

const (
	// sshTimeout leaves a loaded machine time for the login itself.
	sshTimeout = "--timeout=3s"
	hesitation = 4 * time.Second
)

// intersectOnTerminal starts an intersection of a file with itself, on a terminal of its own.
func intersectOnTerminal(t *testing.T, flags ...string) (cmd *exec.Cmd, screen *os.File, output *strings.Builder) {
	keys := writeFile(t, "apple\n")
	screen, device := terminal(t)
	t.Cleanup(func() { device.Close() })
	output = new(strings.Builder)
	cmd = exec.CommandContext(t.Context(), "setmeet", append([]string{"intersect", keys, "127.0.0.1:" + keys}, flags...)...)
	cmd.Env = append(cmd.Environ(), "SSH_ASKPASS_REQUIRE=never")
	cmd.Stdin = device
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(0, cmd.Start())
	return cmd, screen, output
}

func TestTimeAtSSHsPromptsDoesNotCount(t *testing.T) {
	t.Parallel()
	cmd, screen, output := intersectOnTerminal(t, sshTimeout, "-e", startSSH(t))
	go func() {
		shown := bufio.NewReader(screen)
		// The first question is whether to trust the host, and the second is for the password.
		for _, prompt := range []struct {
			end    byte
			answer string
		}{{'?', "yes\n"}, {':', "secret\n"}} {
			_, _ = shown.ReadString(prompt.end)
			time.Sleep(hesitation)
			_, _ = io.WriteString(screen, prompt.answer)
		}
	}()
	err := cmd.Wait()
	if err != nil || !strings.HasSuffix(output.String(), "apple\n") {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestTimeInAnAskpassProgramDoesNotCount(t *testing.T) {
	t.Parallel()
	keys := writeFile(t, "apple\n")
	dialog := writeProgram(t, "dialog", "sleep "+hesitation.String()+"; echo secret")
	cmd := exec.Command("setmeet", "intersect", sshTimeout, "-e", startSSH(t)+" -o StrictHostKeyChecking=no", keys, "127.0.0.1:"+keys)
	cmd.Env = append(cmd.Environ(), "SSH_ASKPASS="+dialog, "SSH_ASKPASS_REQUIRE=force")
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.HasSuffix(string(out), "apple\n") {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestASilentHostTimesOutOnATerminalToo(t *testing.T) {
	t.Parallel()
	need(t, "install OpenSSH's client", "ssh")
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	_, port, _ := net.SplitHostPort(silent.Addr().String())
	cmd, _, output := intersectOnTerminal(t, "--timeout=500ms", "--max-time=1m", "-e", "ssh -F /dev/null -p "+port)
	err := cmd.Wait()
	if err == nil || !strings.Contains(output.String(), "no sign of life for 500ms") {
		t.Errorf("got %q, %v", output, err)
	}
}
