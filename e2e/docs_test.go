package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestDocumentedExamples runs each page's console blocks in one shell, against a
// new server. In their output, … stands for any text.
func TestDocumentedExamples(t *testing.T) {
	t.Parallel()
	need(t, "install rsync", "rsync")
	runExamples(t, "console")
}

func TestDocumentedPostgreSQLExample(t *testing.T) {
	t.Parallel()
	initdb := need(t, "install PostgreSQL's server", append(must(filepath.Glob("/usr/lib/postgresql/*/bin/initdb")), "initdb")...)
	need(t, "install SQLite's command", "sqlite3")
	dir := must(os.MkdirTemp("", "setmeet-")) // with a name short enough for a socket
	env := []string{"PATH=" + filepath.Dir(initdb) + ":" + os.Getenv("PATH"), "PGHOST=" + dir, "PGDATA=" + dir + "/data", "PGUSER=test", "PGPORT=5432", "LC_ALL=C"}
	asOwner := func(script string) {
		cmd := exec.Command("sh", "-ec", script)
		if os.Getuid() == 0 { // which PostgreSQL refuses to run as
			cmd = exec.Command("sh", "-ec", `chown nobody .; exec setpriv --reuid nobody sh -ec "$0"`, script)
		}
		cmd.Dir, cmd.Env = dir, env
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	asOwner(`initdb -NU test; pg_ctl -l log -o "-k $PGHOST -h ''" start`)
	t.Cleanup(func() { asOwner("pg_ctl -m immediate stop") })
	asOwner(`createdb shop; createdb crm
		psql shop -c "CREATE TABLE customers (email text); INSERT INTO customers VALUES ('b@example.com'), (NULL), (''), ('c@example.com')"
		psql crm -c "CREATE TABLE leads (id int, email text, note text);
			INSERT INTO leads VALUES (1, 'a@example.com', E'two\nlines'), (2, 'b@example.com', 'said \"soon\", twice'), (3, NULL, ''), (4, '', NULL)"`)
	runExamples(t, "console postgres", env...)
}

func runExamples(t *testing.T, tag string, env ...string) {
	// Any host is this machine.
	ssh := writeProgram(t, "ssh", `shift; exec sh -c "$*"`)
	ran := 0
	for _, page := range must(filepath.Glob("../docs/*.md")) {
		var script, want strings.Builder
		for _, block := range regexp.MustCompile("(?s)```"+tag+"\n(.*?)```").FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
			for line := range strings.Lines(block[1]) {
				if command, ok := strings.CutPrefix(line, "$ "); ok {
					script.WriteString(command)
				} else {
					want.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
				}
			}
		}
		if script.Len() == 0 {
			continue
		}
		cmd := exec.Command("sh", "-ec", `PATH=$0:$PATH; `+strings.ReplaceAll(script.String(), "http://127.0.0.1:8080", startServer(t).url), filepath.Dir(ssh))
		cmd.Dir, cmd.Env, ran = t.TempDir(), append(os.Environ(), env...), ran+1
		if got, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(`\A`+want.String()+`\z`).Match(got) {
			t.Errorf("%s: %v\n%s\nwant\n%s", page, err, got, &want)
		}
	}
	if ran == 0 {
		t.Error("found no examples")
	}
}
