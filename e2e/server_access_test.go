package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"net"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/setmeet/setmeet/intersect"
)

// stocked returns a data directory with a private set and a public one.
func stocked(t *testing.T) string {
	dir := t.TempDir()
	s := startServer(t, "--data", dir)
	s.call("PUT /v1/sets/private", "secret").want(t, 201, "")
	s.call("PUT /v1/sets/open?public=true", "secret").want(t, 201, `"public":true`)
	s.kill()
	return dir
}

func TestWhoMayDoWhat(t *testing.T) {
	t.Parallel()
	const full, read = "full-TOKEN/+=", "read-TOKEN"
	dir, file := stocked(t), "file="+writeFile(t, "secret\n")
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
		s := startServer(t, append(strings.Fields(flags), "--data", dir, file)...)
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
		if s.kill(); strings.Contains(s.ended(), "-TOKEN") || strings.Contains(s.ended(), "setmeet.token") || !strings.Contains(s.ended(), "path=/v1/sets/open status=") {
			t.Errorf("%s: the log is\n%s", flags, s.ended())
		}
	}
}

func TestOtherSitesCannotDriveIt(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--data", stocked(t), "--allow-origin", "https://App.example:443/")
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

	proxied := startServer(t, "--public", "--allow-host", "sets.example")
	proxied.call("GET /v1/sets", "", "Host: Sets.example:8443").want(t, 200, "")
	proxied.call("GET /v1/sets", "", "Host: other.example").want(t, 403, "--allow-host")
}

// selfSigned returns the files of a certificate for 127.0.0.1.
func selfSigned(t *testing.T) (cert, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	form := &x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	write := func(kind string, der []byte) string {
		return writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, form, form, public, private))), write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

func TestTLS(t *testing.T) {
	t.Parallel()
	cert, key := selfSigned(t)
	s := startServer(t, "--tls-cert", cert, "--tls-key", key)
	cmd := exec.Command("sh", "-ec", `
		setmeet sets ls $URL 2>&1 | grep -o SSL_CERT_FILE
		setmeet sets ls http${URL#https} 2>&1 | grep -o "use https"
		export SSL_CERT_FILE=$SETMEET_TLS_CERT
		seq 5 | setmeet sets put $URL/v1/sets/a -
		seq 5 9 | setmeet intersect - $URL/v1/sets/a
		SETMEET_LISTEN=${URL#https://} setmeet health`)
	cmd.Env = append(cmd.Environ(), "URL="+s.url, "SETMEET_TLS_CERT="+cert)
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "SSL_CERT_FILE\nuse https\nsetmeet: a has 5 keys\n5\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestWhoMayUseALock(t *testing.T) {
	t.Parallel()
	// For reading a lock and joining it, and then the same for a demo's. None exists yet.
	for flags, callers := range map[string]map[string][4]int{
		"--token=full --read-token=read":          {"": {401, 401, 401, 401}, "read": {404, 403, 404, 403}, "full": {404, 101, 404, 101}},
		"--token=full --read-token=read --public": {"": {401, 401, 404, 101}, "read": {404, 403, 404, 101}, "wrong": {401, 401, 401, 401}},
		"--public": {"": {403, 403, 404, 101}},
	} {
		s := startServer(t, strings.Fields(flags)...)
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

	s, full := startServer(t, "--token=full", "--public"), "Authorization: Bearer full"
	lists := run(t, "lock", "--token=full", s.url+"/v1/locks/private", "--", "setmeet", "lock", s.url+"/v1/locks/demo-a", "--",
		need(t, "install curl", "curl"), "-s", s.url+"/v1/locks", "--next", "-sH", full, s.url+"/v1/locks")
	if public, all, _ := strings.Cut(lists, "\n"); strings.Contains(public, "private") || !strings.Contains(public, `"name":"demo-a","epoch":1,"state":"open","members":[{"id":1,`) || !strings.Contains(all, "private") {
		t.Errorf("the lists are %s", lists)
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
