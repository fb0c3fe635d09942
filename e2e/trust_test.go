package e2e

import (
	"encoding/pem"
	"os"
	"os/exec"
	"regexp"
	"testing"
)

// wantFailure runs a setmeet command, which must fail with a message that matches.
func wantFailure(t *testing.T, pattern string, args ...string) {
	t.Helper()
	out, err := exec.Command("setmeet", args...).CombinedOutput()
	if err == nil || !regexp.MustCompile(pattern).Match(out) {
		t.Errorf("%v: got %q and %v, want %q", args, out, err, pattern)
	}
}

func TestCACert(t *testing.T) {
	t.Parallel()
	cert, key := selfSigned(t)
	other, _ := selfSigned(t)
	s := startServer(t, "--tls-cert", cert, "--tls-key", key)
	set := s.url + "/v1/sets/a"
	keys := writeFile(t, "x\n")
	for _, args := range [][]string{
		{"sets", "put", set, keys},
		{"intersect", keys, set},
		{"lock", s.url + "/v1/locks/a", "--", "true"},
	} {
		with := func(file string) []string { return append([]string{args[0], "--ca-cert", file}, args[1:]...) }
		run(t, with(cert)...)
		wantFailure(t, "not trusted.*--ca-cert", with(other)...)
	}

	text := must(os.ReadFile(cert))
	block, _ := pem.Decode(text)
	for _, content := range []string{string(block.Bytes), "\ufeff" + string(text), string(must(os.ReadFile(other))) + string(text)} {
		run(t, "sets", "ls", "--ca-cert", writeFile(t, content), s.url)
	}
	wantFailure(t, "has no certificate", "sets", "ls", "--ca-cert", key, s.url)
	wantFailure(t, "missing.*--ca-cert", "sets", "ls", "--ca-cert", cert+".missing", s.url)
}
