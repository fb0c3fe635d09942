package api_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/intersect"
)

// configOf returns the settings that some of the flags of `setmeet serve` stand for.
func configOf(flags string) (config api.Config) {
	for flag := range strings.FieldsSeq(flags) {
		switch name, value, _ := strings.Cut(flag, "="); name {
		case "--token":
			config.Token = value
		case "--read-token":
			config.ReadToken = value
		case "--public":
			config.Public = true
		}
	}
	return config
}

func TestWhoMayDoWhat(t *testing.T) {
	t.Parallel()
	const full, read = "full-TOKEN/+=", "read-TOKEN"
	dir := stocked(t)
	// What a caller gets from a route for anyone, the public, readers and the owner.
	type answers [4]int
	everything, refused := answers{}, answers{0, 401, 401, 401}
	for flags, callers := range map[string]map[string]answers{
		"":                     {"": everything, "stray": everything},
		"--token=" + full:      {"": refused, "wrong": refused, full: everything},
		"--public":             {"": {0, 0, 401, 403}},
		"--read-token=" + read: {"": {0, 401, 401, 403}, read: {0, 0, 0, 403}},
		"--public --token=" + full + " --read-token=" + read: {
			"": {0, 0, 401, 401}, "wrong": refused, read: {0, 0, 0, 403}, full: everything,
		},
	} {
		config := configOf(flags)
		config.Data = dir
		config.Files = fileSet(t, "file", "secret\n")
		s := serve(t, config)
		for token, refusals := range callers {
			for level, routes := range []map[string]int{
				{"GET /healthz": 200, "GET /openapi.json": 200, "GET /": 200},
				{"GET /v1/sets": 200, "GET /v1/sets/open": 200, "GET /v1/sets/open/intersect": 101, "GET /v1/sets/file/intersect": 101, "GET /v1/locks": 200},
				{"GET /metrics": 200, "GET /v1/sets/private": 200, "GET /v1/sets/private/intersect": 101, "GET /v1/sets/absent": 404},
				{
					"GET /v1/sets/open/elements": 200, "HEAD /v1/sets/open/elements": 200, "GET /v1/sets/file/elements": 200,
					"PUT /v1/sets/file": 409, "PATCH /v1/sets/open": 400, "POST /v1/sets/open/elements": 200, "DELETE /v1/sets/absent": 404,
				},
			} {
				for request, status := range routes {
					ways := [][]string{{"Authorization: Bearer " + token}}
					if status == 101 {
						offer := "Sec-WebSocket-Protocol: setmeet.v1, setmeet.token." + base64.RawURLEncoding.EncodeToString([]byte(token))
						ways = [][]string{slices.Concat(handshake, ways[0]), slices.Concat(handshake, []string{offer})}
					}
					if refusals[level] != 0 {
						status = refusals[level]
					}
					if flags == "--public" && request == "GET /metrics" {
						status = 403 // no token would help
					}
					if strings.HasSuffix(request, "/elements") && !strings.HasPrefix(request, "POST") && refusals[1] != 0 {
						status = refusals[1] // the route is open to the public, for the samples
					}
					for _, headers := range ways {
						if got := s.call(request, "", headers...).want(t, status, ""); strings.Contains(got.header.Get("Sec-WebSocket-Protocol"), "token") {
							t.Errorf("%s echoed the token", flags)
						}
					}
				}
			}
			if refusals[1] != 0 {
				continue
			}
			if list := s.call("GET /v1/sets", "", "Authorization: Bearer "+token).body; strings.Contains(list, `"private"`) != (refusals[2] == 0) {
				t.Errorf("%s, as %q: the list is %s", flags, token, list)
			}
			for _, name := range []string{"open", "file"} {
				for _, options := range []intersect.Options{
					{OnlyTheirs: func([]byte) error { return nil }},
					{Method: intersect.Naive, Elements: func(func([]byte, error) bool) {}},
				} {
					if _, err := s.open(t, name, token).finish("", options); (err == nil) != (refusals[3] == 0) {
						t.Errorf("%s, as %q: asking for the elements of %s gave %v", flags, token, name, err)
					}
				}
			}
		}
		s.call("GET /v1/sets?token="+full, "")
		must(0, s.handler.Close())
		log := s.log.String()
		if strings.Contains(log, "-TOKEN") || strings.Contains(log, "setmeet.token") || !strings.Contains(log, "path=/v1/sets/open status=") {
			t.Errorf("%s: the log is\n%s", flags, log)
		}
	}
}

func TestOtherSitesCannotDriveIt(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{Data: stocked(t), AllowOrigins: []string{"https://App.example:443/"}})
	for _, c := range []struct {
		headers []string
		refusal string
	}{
		{[]string{"Origin: " + s.url}, ""},
		{[]string{"Host: localhost:1", "Origin: http://localhost:1"}, ""},
		{[]string{"Origin: https://app.example"}, ""},
		{[]string{"Origin: http://app.example"}, "--allow-origin"},
		{[]string{"Origin: http://127.0.0.1:1"}, "--allow-origin"},
		{[]string{"Origin: null"}, "--allow-origin"},
		{[]string{"Host: rebound.example", "Origin: http://rebound.example"}, "--allow-host"},
		{[]string{"Host: localhost.example"}, "--allow-host"},
	} {
		for request, status := range map[string]int{"GET /v1/sets/open/elements": 200, "POST /v1/sets/open/elements": 200, "GET /v1/sets/open/intersect": 101} {
			if c.refusal != "" {
				status = 403
			}
			s.call(request, "", slices.Concat(c.headers, handshake)...).want(t, status, c.refusal)
		}
	}
	preflight := s.call("OPTIONS /v1/sets/open", "", "Origin: https://app.example", "Access-Control-Request-Method: PUT").want(t, 204, "")
	if preflight.header.Get("Access-Control-Allow-Origin") != "https://app.example" || !strings.Contains(preflight.header.Get("Access-Control-Allow-Headers"), "Authorization") {
		t.Errorf("the preflight has %v", preflight.header)
	}

	proxied := serve(t, api.Config{Public: true, AllowHosts: []string{"sets.example"}})
	proxied.call("GET /v1/sets", "", "Host: Sets.example:8443").want(t, 200, "")
	proxied.call("GET /v1/sets", "", "Host: other.example").want(t, 403, "--allow-host")
}

func TestWhoMayUseALock(t *testing.T) {
	t.Parallel()
	// For reading a lock and joining it, and then the same for a demo's. None exists yet.
	for flags, callers := range map[string]map[string][4]int{
		"--token=full --read-token=read":          {"": {401, 401, 401, 401}, "read": {404, 403, 404, 403}, "full": {404, 101, 404, 101}},
		"--token=full --read-token=read --public": {"": {401, 401, 404, 101}, "read": {404, 403, 404, 101}, "wrong": {401, 401, 401, 401}},
		"--public": {"": {403, 403, 404, 101}},
	} {
		s := serve(t, configOf(flags))
		for token, want := range callers {
			for i, path := range []string{"a", "a/join", "demo-a", "demo-a/join"} {
				headers := []string{"Authorization: Bearer " + token}
				if strings.HasSuffix(path, "/join") {
					headers = append(headers, handshake...)
				}
				s.call("GET /v1/locks/"+path, "", headers...).want(t, want[i], "")
			}
		}
	}

	const full = "Authorization: Bearer full"
	s := serve(t, api.Config{Token: "full", ReadToken: "read", Public: true})
	hold := func(name, token string) *client.Mutex {
		mutex := must(must(client.New(s.url, client.Options{Token: token})).Mutex(name, client.MutexOptions{}))
		_, _, err := mutex.Lock(t.Context())
		must(0, err)
		return mutex
	}
	private, demo := hold("private", "full"), hold("demo-a", "")
	public, all := s.call("GET /v1/locks", "").body, s.call("GET /v1/locks", "", full).body
	for _, request := range []string{"DELETE /v1/locks/private", "DELETE /v1/locks/demo-a"} {
		s.call(request, "").want(t, 401, "")
		s.call(request, "", "Authorization: Bearer read").want(t, 403, "")
		s.call(request, "", full).want(t, 204, "")
	}
	private.Close()
	demo.Close()
	if strings.Contains(public, "private") || !strings.Contains(public, `"name":"demo-a","epoch":1,"state":"open","members":[{"id":1,`) || !strings.Contains(all, "private") {
		t.Errorf("the lists are %s and %s", public, all)
	}
	s.call("GET /v1/locks/private", "", full).want(t, 200, `"members":\[\]`)
	s.call("GET /v1/locks/private/join", "", full).want(t, 426, "setmeet lock")
	s.call("GET /v1/locks/.a", "", full).want(t, 400, "cannot name a lock")
	s.call("GET /v1/locks/demo-a/join", "", append(handshake, "Origin: http://other.example")...).want(t, 403, "--allow-origin")
	s.call("GET /openapi.json", "").want(t, 200, `(?s)"/v1/locks/\{name\}/join".*"Setmeet-Fence"`)
	for _, fence := range []string{"", "7", "a=", "a=-1", "a/b=1", "a=18446744073709551616"} {
		s.call("PUT /v1/sets/a", "", full, "Setmeet-Fence: "+fence).want(t, 400, "such as jobs=")
	}
}
