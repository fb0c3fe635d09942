package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/testkit/natstest"
)

// BenchmarkStores gives the figures in docs/cluster.md. Requests go to each replica in turn.
func BenchmarkStores(b *testing.B) {
	var urls []string
	for _, node := range natstest.Three(b) {
		urls = append(urls, node.URL())
	}
	cluster := &server{}
	for range 3 {
		cluster.replicas = append(cluster.replicas, startServer(b, "--nats", strings.Join(urls, ",")))
	}
	million, serial := numbers(0, 1e6), 0
	for store, s := range map[string]*server{"directory": startServer(b), "cluster": cluster} {
		s.call("PUT /v1/sets/small", numbers(0, 1000)).want(b, 201, "")
		s.call("PUT /v1/sets/large", million).want(b, 201, "")
		patch := func(name string) func() {
			return func() {
				serial++
				s.call("PATCH /v1/sets/"+name, fmt.Sprintf(`{"add": ["k%d"]}`, serial)).want(b, 200, "")
			}
		}
		var members []*client.Mutex
		for range 3 {
			m := must(must(client.New(s.next(), client.Options{})).Mutex("jobs", client.MutexOptions{TTL: time.Minute}))
			defer m.Close()
			members = append(members, m)
		}
		for _, c := range []struct {
			name string
			once func()
		}{
			{"describe", func() { s.call("GET /v1/sets/small", "").want(b, 200, "") }},
			{"hand-over", func() {
				serial++
				_, _, err := members[serial%3].Lock(b.Context())
				must(0, err)
				must(0, members[serial%3].Unlock())
			}},
			{"patch-1e3", patch("small")},
			{"patch-1e6", patch("large")},
			{"put-1e6", func() { s.call("PUT /v1/sets/large", million).want(b, 200, "") }},
		} {
			b.Run(c.name+"/"+store, func(b *testing.B) {
				for b.Loop() {
					c.once()
				}
			})
		}
	}
}
