package api

import (
	"fmt"
	"testing"
)

func TestRenderingsAreBounded(t *testing.T) {
	t.Parallel()
	var r renderings
	large := make([]byte, renderedBytesMax/2)
	r.keep(&rendering{key: "used", body: large})
	r.keep(&rendering{key: "unused", body: large})
	r.find("used")
	r.keep(&rendering{key: "new", body: large, runs: []string{"a", "b"}})
	if r.find("used") == nil || r.find("unused") != nil || r.find("new") == nil {
		t.Error("the wrong rendering has made room")
	}
	r.keepOnly(map[string]bool{"a": true})
	if r.find("used") == nil || r.find("new") != nil {
		t.Error("the rendering of a removed run is not the one that has gone")
	}
	for i := range 2 * renderedCountMax {
		r.keep(&rendering{key: fmt.Sprint(i)})
	}
	if len(r.kept) != renderedCountMax {
		t.Errorf("%d renderings are kept", len(r.kept))
	}
}
