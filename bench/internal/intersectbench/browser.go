package intersectbench

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"time"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/frontend"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// FindBrowser returns the Chromium that CHROME names, or one that is installed.
func FindBrowser() (string, error) {
	names := []string{os.Getenv("CHROME"), "chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("install Chromium or Chrome, or name it in CHROME")
}

// A browser is a headless tab that runs the WebAssembly module, one job at a time.
// The tab posts its answer to a job, and the response to that is its next job.
type browser struct {
	*localServer
	version string
	stop    func()
	exited  chan struct{}
	jobs    chan job
	answers chan answer
	current *setPair // It holds the keys that the tab fetches for its job.
}

// A job asks the tab for one session. frontend/static/bench/tab.js reads it.
type job struct {
	URL      string         `json:"url"`
	Workload string         `json:"workload"`
	Options  map[string]any `json:"options"`
}

// An answer is the tab's result for a job. Its first answer has only its user agent.
type answer struct {
	Error, Agent  string
	Shared        []int // It lists the places of the shared keys.
	LatencyMs     float64
	DialLatencyMs float64
	// BusyMs is the time spent in WebAssembly, and Memory is the module's in bytes.
	BusyMs, Memory float64
}

func startBrowser(ctx context.Context, path string, server *localServer) (*browser, error) {
	b := &browser{localServer: server, exited: make(chan struct{}), jobs: make(chan job), answers: make(chan answer, 1)}
	b.addRoutes()
	if err := b.launch(path); err != nil {
		return nil, err
	}
	starting, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("the browser did not start"))
	defer cancel()
	hello, err := b.await(starting)
	if err != nil {
		b.close()
		return nil, err
	}
	b.version = regexp.MustCompile(`\w*Chrome/\d+`).FindString(hello.Agent)
	return b, nil
}

// launch starts Chromium on the benchmark's page, with a profile of its own.
func (b *browser) launch(path string) error {
	profile, err := os.MkdirTemp("", "setmeet-")
	if err != nil {
		return err
	}
	args := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=" + profile, "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-quic", "--disable-breakpad", "--disable-dev-shm-usage", "--remote-debugging-pipe",
	}
	if os.Getuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium refuses to start as root without this.
	}
	page := b.endpoint(runfile.Loopback).set.String() + "/page"
	cmd := exec.Command(path, append(args, page)...)
	// Chromium quits when its debugging pipe closes, so it cannot outlive this process.
	theirEnd, ourEnd, err := os.Pipe()
	if err != nil {
		return errors.Join(err, os.Remove(profile))
	}
	defer theirEnd.Close()
	// The second file is for the pipe's replies. Nothing is asked, so nothing is written there.
	cmd.ExtraFiles = []*os.File{theirEnd, os.Stderr}
	if err := cmd.Start(); err != nil {
		return errors.Join(err, ourEnd.Close(), os.Remove(profile))
	}
	b.stop = func() {
		_ = ourEnd.Close()
		time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() })
	}
	go func() {
		_ = cmd.Wait() // await reports an early end.
		_ = os.RemoveAll(profile)
		close(b.exited)
	}()
	return nil
}

// addRoutes serves the tab its page, the module, its keys and its jobs.
func (b *browser) addRoutes() {
	static, _ := fs.Sub(frontend.Files, "static") // The directory is embedded, so it exists.
	b.routes.Handle("GET /", http.FileServerFS(static))
	b.routes.HandleFunc("GET /peer/setmeet.wasm.gz", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/wasm")
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Cache-Control", "max-age=86400")
		http.ServeFileFS(w, r, static, "peer/setmeet.wasm.gz")
	})
	b.routes.HandleFunc("GET "+b.path+"/page", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><script type="module" src="/bench/tab.js"></script>`)
	})
	b.routes.HandleFunc("GET "+b.path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*") // A shaper has its own port, so it is another origin.
		_, _ = fmt.Fprintf(w, `{"key_rules": %q}`, methods.KeyRules)
	})
	b.routes.HandleFunc("GET "+b.path+"/keys", func(w http.ResponseWriter, _ *http.Request) {
		var packed []byte
		for _, key := range b.current.mine {
			packed = binary.LittleEndian.AppendUint32(packed, uint32(len(key)))
			packed = append(packed, key...)
		}
		_, _ = w.Write(packed)
	})
	b.routes.HandleFunc("POST "+b.path+"/next", func(w http.ResponseWriter, r *http.Request) {
		var a answer
		if err := json.NewDecoder(r.Body).Decode(&a); err != nil {
			a.Error = err.Error()
		}
		b.answers <- a
		select {
		case next := <-b.jobs:
			_ = json.NewEncoder(w).Encode(next)
		case <-b.exited:
		}
	})
}

// await returns the tab's next answer.
func (b *browser) await(ctx context.Context) (a answer, err error) {
	select {
	case a = <-b.answers:
		if a.Error != "" {
			err = errors.New("in the browser: " + a.Error)
		}
	case <-b.exited:
		err = errors.New("the browser has quit")
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	return a, err
}

// runTrial takes the traffic from the server's count, and the rest from the tab's answer.
func (b *browser) runTrial(ctx context.Context, t trial) (runfile.Sample, []bool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, transport.DefaultLimits.Total, errors.New("the tab has not answered"))
	defer cancel()
	to := b.endpoint(t.link)
	// The module works out the paper's cost rule itself, so the options need no keys.
	options := t.method.Options(&methods.Session{RoundTrip: to.roundTrip})
	next := job{URL: to.set.String(), Workload: t.sets.Name, Options: scriptOptions(options, t.seed)}
	b.current = t.sets
	done := b.expect(t)
	before := usageNow()
	select {
	case b.jobs <- next:
	case <-b.exited:
	}
	a, err := b.await(ctx)
	if err != nil {
		return runfile.Sample{}, nil, err
	}
	served := <-done
	shared := make([]bool, len(t.sets.mine))
	for _, place := range a.Shared {
		shared[place] = true
	}
	sample := served.Sample
	sample.LatencyMs = a.LatencyMs
	sample.DialLatencyMs = a.DialLatencyMs
	sample.CPUMs = a.BusyMs
	sample.MemoryBytes = int64(a.Memory)
	before.addSince(&sample)
	return sample, shared, served.err
}

// scriptOptions spells a session's options as the JavaScript module takes them.
func scriptOptions(o intersect.Options, seed uint64) map[string]any {
	method := "auto"
	switch o.Method {
	case intersect.Naive:
		method = "naive"
	case intersect.Paper:
		method = "paper"
	}
	optimize := "bytes"
	if o.BitsPerSecond != 0 {
		optimize = "time"
	}
	return map[string]any{"seed": seed, "method": method, "optimize": optimize}
}

func (b *browser) close() {
	b.stop()
	<-b.exited
}
