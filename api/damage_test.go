package api_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/intersect"
)

func TestAnUnreadableSetSaysSo(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		file, route, want string
		offset            int64
		running           bool
	}{
		{"61.set", "", "is damaged", 30, false},
		{"61.set", "", "format 42, newer than", 12, false},
		{"61.*.ids", "/intersect", "format 42, newer than", 12, false},
		{"61.*.ids", "/intersect", "fails its checksum", 300_000, true},
		{"61.*.keys", "/elements", "fails its checksum", 300_000, true},
		{"61.*.keys", "/intersect", "fails its checksum", 300_000, false},
		{"61.*.keys", "", "fails its checksum", 300_000, false},
	} {
		dir := t.TempDir()
		s := serve(t, api.Config{Data: dir})
		s.call("PUT /v1/sets/a", numbers(60_000)).want(t, 201, "")
		s.call("PUT /v1/sets/b", "spared\n").want(t, 201, "")
		var held *session
		if c.running && c.route == "/intersect" {
			held = new(s.open(t, "a", ""))
		}
		time.Sleep(20 * time.Millisecond) // for the file system's clock to tick
		path := must(filepath.Glob(filepath.Join(dir, "sets", c.file)))[0]
		file := must(os.OpenFile(path, os.O_WRONLY, 0))
		must(file.WriteAt([]byte{42}, c.offset))
		file.Close()
		if held != nil {
			if _, err := held.finish("1 2 3", intersect.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("a session under way got %v", err)
			}
		}
		if !c.running {
			must(0, s.handler.Close())
			s = serve(t, api.Config{Data: dir})
		}
		for _, got := range []reply{s.call("GET /v1/sets/a"+c.route, "", handshake...), s.call("PATCH /v1/sets/a", `{"remove": ["1"]}`)} {
			if got.want(t, 500, `the set \\"a\\" cannot be read.*`+c.want+`.*"code":"unreadable"`); strings.Contains(got.body, dir) {
				t.Errorf("the error shows a path: %s", got.body)
			}
		}
		s.call("GET /v1/sets", "").want(t, 200, `"name":"a".*`+c.want+`.*"name":"b"`)
		s.wantElements(t, "b", "spared\n")
		s.call("PUT /v1/sets/a", "mended\n").want(t, 200, "")
		s.wantElements(t, "a", "mended\n")
	}
}

func TestAPartialRestoreLosesNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, api.Config{Data: dir})
	s.call("PUT /v1/sets/a", "one\n").want(t, 201, "")
	s.call("PUT /v1/sets/b", "two\n").want(t, 201, "")
	must(0, s.handler.Close())
	must(0, os.Rename(filepath.Join(dir, "sets", "61.set"), filepath.Join(dir, "late")))
	must(0, os.Remove(must(filepath.Glob(filepath.Join(dir, "sets", "62.*.keys")))[0]))

	s = serve(t, api.Config{Data: dir})
	s.call("GET /v1/sets/a", "").want(t, 404, "")
	s.call("GET /v1/sets/b", "").want(t, 500, `keys is missing`)
	must(0, s.handler.Close())
	if log := s.log.String(); !strings.Contains(log, "put aside") || !strings.Contains(log, "set=a ") {
		t.Errorf("the log says %s", log)
	}
	must(0, os.Rename(filepath.Join(dir, "late"), filepath.Join(dir, "sets", "61.set")))
	serve(t, api.Config{Data: dir}).wantElements(t, "a", "one\n")
}
