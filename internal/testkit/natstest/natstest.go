// Package natstest runs nats-server processes for tests. The program is a tool of the
// module in bench/peers, so that the product does not depend on it.
package natstest

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/setmeet/setmeet/internal/testkit/cable"
)

// program builds nats-server if need be, and returns its path.
var program = sync.OnceValues(func() (string, error) {
	root, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", err
	}
	build := exec.Command("go", "tool", "-n", "nats-server")
	build.Dir = filepath.Join(filepath.Dir(string(root)), "bench", "peers")
	build.Stderr = os.Stderr
	path, err := build.Output()
	return strings.TrimSpace(string(path)), err
})

// A Node is one nats-server.
type Node struct {
	// Name is the node's name in its cluster, and Address is the HOST:PORT for its clients.
	Name, Address string

	t   testing.TB
	dir string
	cmd *exec.Cmd
	// routes are the cables to and from the other nodes.
	routes []*cable.Cable
}

// URL returns the node's address as a client takes it.
func (n *Node) URL() string { return "nats://" + n.Address }

// Lone starts a node that is in no cluster, with more configuration if any is given.
func Lone(t testing.TB, more ...string) *Node {
	n := newNode(t, "lone")
	n.configure(strings.Join(more, "\n"))
	n.Start()
	return n
}

// Three starts a cluster whose routes can be cut, with more configuration if any is given.
func Three(t testing.TB, more ...string) []*Node {
	nodes := make([]*Node, 3)
	listens := make([]string, 3) // Each node takes routes at its address here.
	for i := range nodes {
		nodes[i] = newNode(t, fmt.Sprint("node", i))
		listens[i] = FreeAddress(t)
	}
	// Nodes tell each other where to find them, which must not lead around the cables.
	nowhere := cable.To(t, listens[0])
	nowhere.Cut()
	for i, n := range nodes {
		var routes []string
		for j, other := range nodes {
			if j != i {
				route := cable.To(t, listens[j])
				n.routes = append(n.routes, route)
				other.routes = append(other.routes, route)
				routes = append(routes, strconv.Quote("nats://"+route.Address))
			}
		}
		n.configure(fmt.Sprintf("cluster { name: test, listen: %q, advertise: %q, no_advertise: true, ping_interval: 1s, routes: [%s] }\n%s",
			listens[i], nowhere.Address, strings.Join(routes, ", "), strings.Join(more, "\n")))
	}
	for _, n := range nodes {
		n.Start()
	}
	return nodes
}

func newNode(t testing.TB, name string) *Node {
	n := &Node{Name: name, Address: FreeAddress(t), t: t, dir: t.TempDir()}
	t.Cleanup(n.Kill)
	return n
}

func (n *Node) configure(more string) {
	config := fmt.Sprintf("server_name: %s\nlisten: %q\nlog_file: log\njetstream { store_dir: data, sync_interval: always }\n%s\n", n.Name, n.Address, more)
	n.check(os.WriteFile(filepath.Join(n.dir, "conf"), []byte(config), 0o600))
}

// check ends the test with the node's log if there is an error.
func (n *Node) check(err error) {
	if err != nil {
		log, _ := os.ReadFile(filepath.Join(n.dir, "log"))
		n.t.Fatalf("nats-server: %v\n%s", err, log)
	}
}

// Start runs the node, on the data that it had.
func (n *Node) Start() {
	path, err := program()
	n.check(err)
	n.cmd = exec.Command(path, "--config", "conf")
	n.cmd.Dir = n.dir
	n.cmd.Stderr = os.Stderr
	n.check(n.cmd.Start())
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		conn, err := net.Dial("tcp", n.Address)
		if err == nil {
			_ = conn.Close()
			return
		}
		if time.Since(start) > time.Minute {
			n.check(err)
		}
	}
}

// Kill ends the node, and gives it no chance to save anything.
func (n *Node) Kill() {
	if n.cmd != nil {
		_ = n.cmd.Process.Kill()
		_ = n.cmd.Wait()
		n.cmd = nil
	}
}

// CutOff silences the node's routes. Its clients stay connected.
func (n *Node) CutOff() {
	for _, route := range n.routes {
		route.Cut()
	}
}

// Mend undoes CutOff.
func (n *Node) Mend() {
	for _, route := range n.routes {
		route.Mend()
		route.Reset()
	}
}

// offered holds the addresses that FreeAddress has drawn. One may look free because its node has yet to start.
var offered sync.Map

// FreeAddress returns an address below the ports that the system hands out, so that none of the other
// tests takes it while its node is down.
func FreeAddress(t testing.TB) string {
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", 10000+rand.N(20000))
		_, repeated := offered.LoadOrStore(address, true)
		if !repeated && isFree(address) {
			return address
		}
	}
	t.Fatal("no port is free")
	return ""
}

// isFree listens at an address for a moment.
func isFree(address string) bool {
	// A child that another test forked meanwhile would keep the listener open until it ran its
	// program. On macOS, Listen takes this lock itself, and to take it twice could deadlock.
	if runtime.GOOS == "linux" {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	listener, err := net.Listen("tcp", address)
	return err == nil && listener.Close() == nil
}
