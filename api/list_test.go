package api_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/api"
)

func TestTheListComesInPages(t *testing.T) {
	t.Parallel()
	s := serve(t, api.Config{Public: true, Token: "t", Files: fileSet(t, "c", "x\n")})
	for _, target := range []string{"a?public", "b", "d?public", "e", "f?public", "g"} {
		s.call("PUT /v1/sets/"+target, "x\n", "Authorization: Bearer t").want(t, 201, "")
	}
	for _, c := range []struct {
		want    string
		headers []string
	}{
		{"ab cd ef g", []string{"Authorization: Bearer t"}},
		{"ac df", nil},
	} {
		var pages []string
		for query := "?limit=2"; query != ""; {
			var page struct {
				Sets []struct{ Name string }
				Next string
			}
			must(0, json.Unmarshal([]byte(s.call("GET /v1/sets"+query, "", c.headers...).want(t, 200, "").body), &page))
			names := ""
			for _, set := range page.Sets {
				names += set.Name
			}
			pages = append(pages, names)
			query = ""
			if page.Next != "" {
				query = "?limit=2&after=" + page.Next
			}
		}
		if got := strings.Join(pages, " "); got != c.want {
			t.Errorf("got the pages %q, want %q", got, c.want)
		}
	}
	s.call("GET /v1/sets?limit=1&samples", "").want(t, 200, `"name":"a".*"name":"sample-1m".*"next":"a"`)
	s.call("GET /v1/sets?limit=10001", "").want(t, 422, "limit")
}
