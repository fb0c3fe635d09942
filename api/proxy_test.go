package api_test

import (
	"testing"

	"github.com/setmeet/setmeet/api"
)

// Package e2e tests a real nginx. These are the cases that it cannot bring about.

func TestAServerWithNoAccessFlagRefusesProxies(t *testing.T) {
	t.Parallel()
	open := serve(t, api.Config{})
	public := serve(t, api.Config{Public: true})
	for _, header := range []string{
		"Forwarded: for=192.0.2.1", "via: 1.1 gateway", "X-Forwarded-For: 127.0.0.1", "X-Forwarded-Proto: https", "X-Forwarded-Host: ",
		"X-Real-IP: 192.0.2.1", "X-Client-IP: 192.0.2.1", "True-Client-IP: 192.0.2.1", "CF-Connecting-IP: 192.0.2.1",
	} {
		open.call("PUT /v1/sets/a", "x\n", header).want(t, 403, "through a proxy.*--token")
		open.call("GET /v1/sets", "", header).want(t, 403, "through a proxy")
		open.call("GET /healthz", "", header).want(t, 200, "ok")
		public.call("GET /v1/sets", "", header).want(t, 200, "")
	}
	open.call("GET /v1/sets/a", "").want(t, 404, "")
}

func TestHealthAnswersAnyHost(t *testing.T) {
	t.Parallel()
	for _, config := range []api.Config{{}, {Token: "t", AllowHosts: []string{"sets.example"}}} {
		s := serve(t, config)
		s.call("GET /healthz", "", "Host: replica1:8080").want(t, 200, "ok")
		s.call("HEAD /healthz", "", "Host: replica1:8080").want(t, 200, "")
		s.call("GET /openapi.json", "", "Host: replica1:8080").want(t, 403, "--allow-host")
	}
}

func TestTheServersOwnPagesBehindAProxy(t *testing.T) {
	t.Parallel()
	open := serve(t, api.Config{})
	proxied := serve(t, api.Config{Public: true, AllowHosts: []string{"sets.example"}})
	const page = "Origin: https://sets.example:8443"
	for _, c := range []struct {
		server  *service
		headers []string
		status  int
	}{
		{proxied, []string{page, "Host: sets.example:8443"}, 200},
		{proxied, []string{page, "Host: sets.example"}, 200},
		{proxied, []string{page, "Host: 127.0.0.1:8080"}, 200},
		{proxied, []string{"Origin: https://alias.example", "Host: 127.0.0.1:8080", "Sec-Fetch-Site: same-origin"}, 200},

		// These pages are known to be on another port or host.
		{proxied, []string{page, "Host: sets.example:9443"}, 403},
		{proxied, []string{page, "Host: sets.example", "Sec-Fetch-Site: same-site"}, 403},
		{proxied, []string{"Origin: https://app.sets.example:8443", "Host: sets.example"}, 403},
		{proxied, []string{"Origin: null", "Host: sets.example"}, 403},
		{open, []string{"Origin: http://localhost:3000", "Host: localhost"}, 403},
	} {
		c.server.call("GET /v1/sets", "", c.headers...).want(t, c.status, "")
	}
}
