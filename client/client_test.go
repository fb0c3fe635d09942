package client_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/intersect"
)

var serverURL string

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "setmeet-"))
	defer os.RemoveAll(dir)
	config := api.Config{Listen: "127.0.0.1:0", Data: dir, Token: "secret", Logger: slog.New(slog.DiscardHandler)}
	server := must(api.New(context.Background(), config))
	serverURL = server.URL()
	go func() { log.Fatal(server.Run(context.Background())) }()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func lines(text string) client.Upload { return client.Upload{Lines: strings.NewReader(text)} }

func wantStatus(t *testing.T, err error, status int) {
	t.Helper()
	if refused := (*client.Error)(nil); !errors.As(err, &refused) || refused.Status != status {
		t.Errorf("got %v, want status %d", err, status)
	}
}

func TestLifeOfASet(t *testing.T) {
	ctx, c := t.Context(), must(client.New(serverURL+"/", client.Options{Token: "secret"}))
	first := must(c.Put(ctx, "life", lines("a\nb\n")))
	must(c.Add(ctx, "life", lines("c\n")))
	_, err := c.Patch(ctx, "life", client.Change{Remove: []string{"b"}, Condition: client.Condition{IfMatch: first.ETag}})
	wantStatus(t, err, 412)
	current := client.Condition{IfMatch: must(c.Describe(ctx, "life")).ETag}
	must(c.Patch(ctx, "life", client.Change{Remove: []string{"a"}, Condition: current}))

	for _, cut := range []error{io.ErrUnexpectedEOF, os.ErrClosed} {
		broken := client.Upload{Lines: io.MultiReader(strings.NewReader(strings.Repeat("part\n", 1e5)), iotest.ErrReader(cut))}
		if _, err := c.Put(ctx, "life", broken); err == nil {
			t.Errorf("an upload that ended in %v succeeded", cut)
		}
	}
	if _, err := c.Patch(ctx, "life", client.Change{Add: []string{"\xff"}}); err == nil {
		t.Error("JSON took a key that is not UTF-8")
	}
	elements := must(c.Elements(ctx, "life", false))
	defer elements.Close()
	if got := string(must(io.ReadAll(elements))); got != "b\nc\n" {
		t.Errorf("the set is %q", got)
	}
	result := must(c.Intersect(ctx, "life", bytes.FieldsSeq([]byte("a b")), intersect.Options{Method: intersect.Naive}))
	if result.Common != 1 || !result.Shared([]byte("b")) {
		t.Errorf("got %+v", result.Result)
	}

	if err := c.Delete(ctx, "x/../life", client.Condition{}); err == nil {
		t.Error("a name reached another set")
	}
	if err := c.Delete(ctx, "life", client.Condition{}); err != nil {
		t.Error(err)
	}
	_, err = c.Intersect(ctx, "life", nil, intersect.Options{})
	wantStatus(t, err, 404)
	_, err = must(client.New(serverURL, client.Options{})).List(ctx)
	wantStatus(t, err, 401)
}

func TestARedirectedWriteIsNoSuccess(t *testing.T) {
	moved := httptest.NewServer(http.RedirectHandler(serverURL+"/v1/sets", http.StatusMovedPermanently))
	defer moved.Close()
	_, err := must(client.New(moved.URL, client.Options{Token: "secret", HTTPClient: &http.Client{}})).Put(t.Context(), "a", lines("x"))
	wantStatus(t, err, 301)
}

func TestSilenceEndsACallAndSlownessDoesNot(t *testing.T) {
	t.Parallel()
	deaf := must(net.Listen("tcp", "127.0.0.1:0"))
	defer deaf.Close()
	_, err := must(client.New("http://"+deaf.Addr().String(), client.Options{Timeout: 100 * time.Millisecond})).List(t.Context())
	if err == nil || !strings.Contains(err.Error(), "no sign of life") {
		t.Errorf("got %v", err)
	}

	// The upload outlasts both sides' limit. The client gives the server half of that to answer a probe.
	const limit = 4 * time.Second
	handler := must(api.NewHandler(t.Context(), api.Config{Data: t.TempDir(), Timeout: limit, Logger: slog.New(slog.DiscardHandler)}))
	defer handler.Close()
	// An httptest.Server would close the idle connections of http.DefaultTransport, which another test is using.
	server := &http.Server{Handler: handler}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go server.Serve(listener) //nolint:errcheck // It ends when the server closes.
	defer server.Close()
	slow, feed := io.Pipe()
	go func() {
		defer feed.Close()
		const pause = 100 * time.Millisecond
		for range limit/pause + 5 {
			time.Sleep(pause)
			_, _ = io.WriteString(feed, "line\n") // Put reports any failure.
		}
	}()
	if _, err := must(client.New("http://"+listener.Addr().String(), client.Options{Timeout: limit})).Put(t.Context(), "slow", client.Upload{Lines: slow}); err != nil {
		t.Error(err)
	}
}

func TestAnIdleUploadCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	c := must(client.New(serverURL, client.Options{Token: "secret"}))
	idle, _ := io.Pipe()
	if _, err := c.Put(ctx, "idle", client.Upload{Lines: idle}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if set, err := c.Put(t.Context(), "empty", lines("")); err != nil || set.Name != "empty" {
		t.Errorf("got %+v, %v", set, err)
	}
}

func TestADoubtfulInputIsRefused(t *testing.T) {
	ctx, c := t.Context(), must(client.New(serverURL, client.Options{Token: "secret"}))
	path := filepath.Join(t.TempDir(), "people.csv")
	must(0, os.WriteFile(path, []byte("id,email\n1,a@x\n2,\n"), 0o600))
	put := func(format client.Format) (client.Set, error) {
		file := must(os.Open(path))
		defer file.Close()
		return c.Put(ctx, "people", client.Upload{Lines: file, Format: format})
	}
	_, err := put(client.Format{})
	if refused, ok := errors.AsType[*client.Error](err); !ok || refused.Code != "needs-key" {
		t.Errorf("a table without a key: got %v", err)
	}
	set := must(put(client.Format{Key: "2", Header: true}))
	if set.Count != 1 || set.Keyless != 1 || !slices.Equal(set.KeyColumns, []string{"email"}) {
		t.Errorf("got %+v", set)
	}
	for _, text := range []string{"a@x\u200b", "\xe9"} {
		if _, err := c.Intersect(ctx, "people", slices.Values([][]byte{[]byte(text)}), intersect.Options{}); err == nil {
			t.Errorf("%q was taken for a key", text)
		}
	}
	_, err = c.Put(ctx, "people", lines(""))
	wantStatus(t, err, 409)
	must(c.Put(ctx, "people", client.Upload{Lines: strings.NewReader(""), AllowEmpty: true}))
}

func TestEveryMethod(t *testing.T) {
	ctx, c := t.Context(), must(client.New(serverURL, client.Options{Token: "secret"}))
	must(c.Put(ctx, "methods", lines("apple\npear\nfig\n")))
	texts := slices.Values(bytes.Fields([]byte("pear plum fig")))
	for name, options := range map[string]intersect.Options{
		"auto":     {},
		"naive":    {Method: intersect.Naive},
		"cost":     {Method: intersect.Paper},
		"stable":   {Method: intersect.Paper, Paper: intersect.PaperOptions{Stop: intersect.Stable, Q: 30}},
		"disjoint": {Method: intersect.Paper, Paper: intersect.PaperOptions{Stop: intersect.Disjoint, C: 20}},
	} {
		result, err := c.Intersect(ctx, "methods", texts, options)
		if err != nil || result.Common != 2 || !result.Shared([]byte("fig")) || result.Shared([]byte("plum")) {
			t.Errorf("%s: got %+v, %v", name, result, err)
		}
	}
}

func TestErrorsAreValues(t *testing.T) {
	ctx, c := t.Context(), must(client.New(serverURL, client.Options{Token: "secret"}))
	_, described := c.Describe(ctx, "missing")
	_, met := c.Intersect(ctx, "missing", nil, intersect.Options{})
	for _, err := range []error{described, met} {
		if !errors.Is(err, client.ErrNotFound) || errors.Is(err, client.ErrKeyRules) {
			t.Errorf("a missing set: got %#v", err)
		}
	}
	must(c.Put(ctx, "exact", lines("a\n")))
	_, err := c.Add(ctx, "exact", client.Upload{Lines: strings.NewReader("b\n"), Format: client.Format{IgnoreCase: true}})
	if !errors.Is(err, client.ErrKeyRules) {
		t.Errorf("another rule: got %#v", err)
	}
	_, err = c.Intersect(ctx, "exact", slices.Values([][]byte{[]byte("\u200ba")}), intersect.Options{})
	if err == nil || !strings.Contains(err.Error(), "pass Format.NoTrim") {
		t.Errorf("an invisible mark: got %v", err)
	}
	_, err = c.Put(ctx, "exact", client.Upload{Lines: strings.NewReader("a,b\n1,2\n3,4,5\n"), Format: client.Format{Key: "b"}})
	refused, _ := errors.AsType[*client.Error](err)
	if refused == nil || refused.Code != "wide-row" || refused.Line != 3 || !strings.Contains(refused.Detail, refused.Cause+"; ") ||
		!strings.Contains(err.Error(), "pass Format.Ragged") {
		t.Errorf("a wide row: got %#v", err)
	}
	_, err = c.Put(ctx, "exact", lines(""))
	if err == nil || !strings.Contains(err.Error(), "pass AllowEmpty") {
		t.Errorf("an empty upload: got %v", err)
	}
}
