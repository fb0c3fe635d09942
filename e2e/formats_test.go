package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/setmeet/setmeet/internal/testkit/natstest"
)

var newFixture = flag.String("fixture", "", "write the messages of a cluster that has imported the latest format to this new file")

// TestEveryFormatIsServed holds a promise to users: no fixture may ever be changed or removed.
func TestEveryFormatIsServed(t *testing.T) {
	t.Parallel()
	copyOf := func(fixture string) string {
		dir := t.TempDir()
		must(0, os.CopyFS(dir, os.DirFS(fixture)))
		return dir
	}
	if *newFixture != "" {
		url := natstest.Lone(t).URL()
		run(t, "import", "--nats", url, copyOf("../internal/server/store/testdata/format-2"))
		must(0, os.WriteFile(*newFixture, must(json.MarshalIndent(messagesIn(t, url), "", "\t")), 0o600))
	}
	var services []*server
	for _, fixture := range must(filepath.Glob("../internal/server/store/testdata/format-*")) {
		services = append(services, startServer(t, "--data", copyOf(fixture)))
	}
	for _, fixture := range must(filepath.Glob("testdata/cluster-format-*.json")) {
		var messages []message
		must(0, json.Unmarshal(must(os.ReadFile(fixture)), &messages))
		url := natstest.Lone(t).URL()
		js := connect(t, url)
		must(js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "setmeet", History: 8}))
		must(js.CreateObjectStore(t.Context(), jetstream.ObjectStoreConfig{Bucket: "setmeet"}))
		for _, m := range messages {
			must(js.Publish(t.Context(), m.Subject, m.Data))
		}
		services = append(services, startServer(t, "--nats", url))
	}
	if len(services) < 2 {
		t.Fatal("a fixture is missing")
	}
	for _, s := range services {
		s.call("GET /v1/sets/Fruit", "").want(t, 200, `"count":3,"key_rules":"text/1\+fold\+trim","public":true`)
		s.wantElements(t, "Fruit", "pear\näpfel\nplum\n")
		s.wantElements(t, "empty", "")
		s.call("DELETE /v1/sets/Fruit", "", fmt.Sprint("Setmeet-Fence: Jobs=", uint64(1<<63))).want(t, 409, "stale")
		s.call("PATCH /v1/sets/Fruit", `{"add": ["Fig"]}`).want(t, 200, `"count":4`)
		s.call("GET /v1/locks/Jobs", "").want(t, 200, `"epoch":2048`)
		s.call("GET /v1/runs/qbv6qmsyfvmgstnd/report?format=csv", "").want(t, 200, ",auto,loopback,native,30,20,5,")
	}
}

type message struct {
	Subject string
	Data    []byte
}

func connect(t *testing.T, url string) jetstream.JetStream {
	conn := must(nats.Connect(url, nats.Timeout(time.Minute)))
	t.Cleanup(conn.Close)
	return must(jetstream.New(conn))
}

func messagesIn(t *testing.T, url string) (all []message) {
	for _, name := range []string{"KV_setmeet", "OBJ_setmeet"} {
		stream := must(connect(t, url).Stream(t.Context(), name))
		for n := range stream.CachedInfo().State.LastSeq {
			if m, err := stream.GetMsg(t.Context(), n+1); err == nil {
				all = append(all, message{m.Subject, m.Data})
			}
		}
	}
	return all
}
