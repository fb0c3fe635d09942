package api_test

import (
	"testing"

	"github.com/setmeet/setmeet/api"
)

func TestADifferenceIsAppliedWholeOrRefused(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{})
	s.call("PUT /v1/sets/a?raw&public&share-keys", "one\ntwo\n").want(t, 201, `"share_keys":true`)
	const route = "POST /v1/sets/a/difference?key-rules=raw/1"
	for _, c := range []struct {
		query, body string
		status      int
	}{
		{"&remove-bytes=4", "\x03one\x05thr", 400},
		{"&remove-bytes=3", "\x03one", 400},
		{"&remove-bytes=5", "\x03one", 400},
		{"&replace", "\x01a\xff\xff\xff\xff\x7f", 400},
		{"&replace", "\x01a\x80", 400},
		{"&remove-bytes=67108865", "", 422},
		{"%2Bfold", "\x01a", 409},
	} {
		s.call(route+c.query, c.body).want(t, c.status, "")
		s.wantElements(t, "a", "one\ntwo\n")
	}
	s.call(route+"&remove-bytes=4", "\x03one\x05three\x00").want(t, 200, `"count":3`)
	s.wantElements(t, "a", "two\nthree\n\n")
	s.call(route+"&replace", "\x04four").want(t, 200, `"count":1.*"public":true,"share_keys":true`)
	s.call("POST /v1/sets/b/difference?key-rules=raw/1&replace", "\x01a").want(t, 404, "")
}
