package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/setmeet/setmeet/client"
)

func listFile(t *testing.T, text string) client.File {
	path := filepath.Join(t.TempDir(), "list")
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return client.File{Path: path}
}

// randomLines returns lines that do not compress. The same number always gives the same line.
func randomLines(first, end int) string {
	var text strings.Builder
	for i := first; i < end; i++ {
		random := rand.New(rand.NewPCG(uint64(i), 0))
		fmt.Fprintf(&text, "%016x%016x\n", random.Uint64(), random.Uint64())
	}
	return text.String()
}

func sorted(text string) []string { return slices.Sorted(strings.Lines(text)) }

func wantSet(t *testing.T, c *client.Client, name, want string) {
	t.Helper()
	elements := must(c.Elements(t.Context(), name, false))
	defer elements.Close()
	if got := string(must(io.ReadAll(elements))); !slices.Equal(sorted(got), sorted(want)) {
		t.Errorf("the set has %.100q, want %.100q", got, want)
	}
}

// A meteredConn counts its bytes, and fails once they pass a limit.
type meteredConn struct {
	net.Conn
	left *atomic.Int64
}

func (c meteredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.left.Add(-int64(n)) < 0 {
		return 0, errors.New("the link is used up")
	}
	return n, err
}

func (c meteredConn) Write(p []byte) (int, error) {
	c.left.Add(-int64(len(p)))
	return c.Conn.Write(p)
}

// clientWithin returns a client whose link fails after so many bytes in all.
func clientWithin(bytes int64) *client.Client {
	left := new(atomic.Int64)
	left.Store(bytes)
	link := &http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return meteredConn{conn, left}, err
	}}
	return must(client.New(serverURL, client.Options{Token: "secret", HTTPClient: &http.Client{Transport: link}}))
}

func TestOnlyTheDifferenceCrossesTheLink(t *testing.T) {
	t.Parallel()
	c := clientWithin(1 << 30)
	before, after := randomLines(0, 30_000), randomLines(10, 30_005)
	must(c.Put(t.Context(), "difference", lines(before)))

	pushed := must(clientWithin(6000).Push(t.Context(), "difference", listFile(t, after+after)))
	wantSet(t, c, "difference", after)
	file := listFile(t, before)
	pulled := must(clientWithin(6000).Pull(t.Context(), "difference", file))
	if got := string(must(os.ReadFile(file.Path))); got != after {
		t.Errorf("the file has %d bytes, want %d", len(got), len(after))
	}
	for _, outcome := range []client.Outcome{pushed, pulled} {
		if outcome.Added != 5 || outcome.Removed != 10 || outcome.Count != 29_995 {
			t.Errorf("got %+v", outcome)
		}
	}

	// The file is a megabyte, and the set has three of its keys.
	if removed := must(clientWithin(40_000).Remove(t.Context(), "difference", listFile(t, randomLines(30_002, 60_000)))); removed.Removed != 3 {
		t.Errorf("got %+v", removed)
	}
	wantSet(t, c, "difference", randomLines(10, 30_002))

	// To fetch the old keys and send them back would take two megabytes.
	replaced := must(clientWithin(10_000).Push(t.Context(), "difference", listFile(t, randomLines(0, 100))))
	if wantSet(t, c, "difference", randomLines(0, 100)); replaced.Added != 10 || replaced.Removed != 29_902 {
		t.Errorf("got %+v", replaced)
	}

	// Here that shows only during the session.
	must(c.Put(t.Context(), "difference", lines(randomLines(0, 5000))))
	short := strings.ReplaceAll(randomLines(0, 1000), "a", "\n")
	must(c.Push(t.Context(), "difference", listFile(t, short)))
	wantSet(t, c, "difference", strings.Join(slices.Compact(sorted(strings.Join(strings.Fields(short), "\n")+"\n")), ""))
}

func TestAPullThatIsCutOffLeavesTheFileWhole(t *testing.T) {
	t.Parallel()
	must(clientWithin(1<<30).Put(t.Context(), "cut", lines(randomLines(0, 30_000))))
	file := listFile(t, randomLines(29_000, 31_000))
	for _, bytes := range []int64{1000, 100_000, 400_000} {
		_, err := clientWithin(bytes).Pull(t.Context(), "cut", file)
		left := must(os.ReadDir(filepath.Dir(file.Path)))
		if err == nil || string(must(os.ReadFile(file.Path))) != randomLines(29_000, 31_000) || len(left) != 1 {
			t.Errorf("after %d bytes: %v, and the files %v", bytes, err, left)
		}
	}
}

// racing passes requests on, and calls write before each that sends a difference.
type racing struct{ write func() }

func (r racing) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.HasSuffix(request.URL.Path, "/difference") {
		r.write()
	}
	return http.DefaultTransport.RoundTrip(request)
}

// A writingContext counts as cancelled while a folder holds a second file, as it does once a pull writes.
type writingContext struct {
	context.Context
	folder string
}

func (c writingContext) Err() error {
	files, _ := os.ReadDir(c.folder) // The transport may still ask once the test has removed it.
	if len(files) > 1 {
		return context.Canceled
	}
	return nil
}

func TestAPullThatIsCancelledWhileItWritesLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	c := clientWithin(1 << 30)
	must(c.Put(t.Context(), "cancelled", lines("a\nb\n")))
	file := listFile(t, "a\n")
	_, err := c.Pull(writingContext{context.Background(), filepath.Dir(file.Path)}, "cancelled", file)
	left := must(os.ReadDir(filepath.Dir(file.Path)))
	if !errors.Is(err, context.Canceled) || string(must(os.ReadFile(file.Path))) != "a\n" || len(left) != 1 {
		t.Errorf("got %v, and the files %v", err, left)
	}
}

func TestAPushThatIsOvertakenBeginsAgainOrFails(t *testing.T) {
	t.Parallel()
	other := clientWithin(1 << 30)
	for _, races := range []int{2, 100} {
		must(other.Put(t.Context(), "race", lines("a\nb\n")))
		others := "a\nb\n"
		writes := 0
		write := func() {
			if writes++; writes <= races {
				must(other.Patch(t.Context(), "race", client.Change{Add: []string{fmt.Sprint(writes)}}))
				others += fmt.Sprintln(writes)
			}
		}
		c := must(client.New(serverURL, client.Options{Token: "secret", HTTPClient: &http.Client{Transport: racing{write}}}))
		_, err := c.Push(t.Context(), "race", listFile(t, "b\nc\n"))
		if races == 2 {
			must(0, err)
			wantSet(t, other, "race", "b\nc\n")
		} else {
			wantStatus(t, err, http.StatusPreconditionFailed)
			wantSet(t, other, "race", others)
		}
	}
}

func TestAPushCarriesAnyBytes(t *testing.T) {
	t.Parallel()
	c := clientWithin(1 << 30)
	must(c.Put(t.Context(), "bytes", client.Upload{Lines: strings.NewReader("\xff\r\n\n \n"), Format: client.Format{Raw: true}}))
	const want = "x\xfe\r\n \n"
	must(c.Push(t.Context(), "bytes", listFile(t, want)))
	wantSet(t, c, "bytes", want)
	file := listFile(t, " \n")
	must(c.Pull(t.Context(), "bytes", file))
	if got := string(must(os.ReadFile(file.Path))); got != " \nx\xfe\r\n" {
		t.Errorf("got %q", got)
	}
}
