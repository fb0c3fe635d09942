package e2e

import (
	"encoding/hex"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
)

// The answer must get through although the command is still sending.
func TestTheCommandHearsOfALimit(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--max-upload", "64KiB", "--max-keys", "1000")
	s.call("PUT /v1/sets/a", numbers(0, 1001)).want(t, 413, `1,000 keys \(--max-keys\)`)
	noise := make([]byte, 4<<20)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	big := writeFile(t, strings.Repeat(hex.EncodeToString(noise), 3))
	for range 10 {
		if out, _ := exec.Command("setmeet", "sets", "put", s.url+"/v1/sets/a", big).CombinedOutput(); !strings.Contains(string(out), "--max-upload") {
			t.Errorf("got %s", out)
		}
	}
}
