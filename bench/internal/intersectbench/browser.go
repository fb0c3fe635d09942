package intersectbench

import (
	"cmp"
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
	for _, name := range []string{os.Getenv("CHROME"), "chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("install Chromium or Chrome, or name it in CHROME")
}

// A browser is a headless tab that runs the module, one job at a time. It answers
// a job with the request for the next.
type browser struct {
	*local
	version string
	stop    context.CancelFunc
	exited  chan struct{}
	jobs    chan job
	answers chan answer
	current *data
}

type job struct {
	URL      string         `json:"url"`
	Workload string         `json:"workload"`
	Options  map[string]any `json:"options"`
}

type answer struct {
	Error, Agent   string
	Shared         []int // places in the list of keys
	LatencyMs      float64
	BusyMs, Memory float64
}

func startBrowser(ctx context.Context, path string, l *local) (*browser, error) {
	profile, err := os.MkdirTemp("", "setmeet-")
	if err != nil {
		return nil, err
	}
	b := &browser{local: l, exited: make(chan struct{}), jobs: make(chan job), answers: make(chan answer, 1)}
	b.addRoutes()
	args := []string{
		"--headless", "--disable-gpu", "--no-first-run", "--user-data-dir=" + profile, "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--disable-quic", "--disable-breakpad", "--disable-dev-shm-usage", "--remote-debugging-pipe",
	}
	if os.Getuid() == 0 {
		args = append(args, "--no-sandbox") // or it will not start
	}
	cmd := exec.Command(path, append(args, l.url(runfile.Links[0]).String()+"/page")...)
	// It quits when its debugging pipe closes, so it cannot outlive this process.
	commands, lifeline, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, os.Remove(profile))
	}
	defer commands.Close()
	cmd.ExtraFiles = []*os.File{commands, os.Stderr} // it is asked nothing, and so writes nothing
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close(), os.Remove(profile))
	}
	b.stop = func() {
		_ = lifeline.Close()
		time.AfterFunc(5*time.Second, func() { _ = cmd.Process.Kill() })
	}
	go func() {
		_ = cmd.Wait() // await reports an early end
		_ = os.RemoveAll(profile)
		close(b.exited)
	}()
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

func (b *browser) addRoutes() {
	static, _ := fs.Sub(frontend.Files, "static") // which is embedded
	b.routes.Handle("GET /", http.FileServerFS(static))
	b.routes.HandleFunc("GET /peer/setmeet.wasm", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/wasm")
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Cache-Control", "max-age=86400")
		http.ServeFileFS(w, r, static, "peer/setmeet.wasm.gz")
	})
	b.routes.HandleFunc("GET "+b.path+"/page", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><script type="module" src="/bench/tab.js"></script>`)
	})
	b.routes.HandleFunc("GET "+b.path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*") // a shaper is another origin
		_, _ = fmt.Fprintf(w, `{"key_rules": %q}`, methods.KeyRules)
	})
	b.routes.HandleFunc("GET "+b.path+"/keys", func(w http.ResponseWriter, _ *http.Request) {
		var packed []byte
		for _, key := range b.current.mine {
			packed = append(binary.LittleEndian.AppendUint32(packed, uint32(len(key))), key...)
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

func (b *browser) trial(ctx context.Context, d *data, m methods.Method, link runfile.Link, seed uint64) (runfile.Sample, []bool, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, transport.DefaultLimits.Total, errors.New("the tab has not answered"))
	defer cancel()
	var s methods.Session
	s.RoundTrip, s.BitsPerSecond = planned(link)
	o := m.Options(&s)
	options := map[string]any{
		"seed": seed, "method": []string{intersect.Auto: "auto", intersect.Naive: "naive", intersect.Paper: "paper"}[o.Method],
		"optimize": map[bool]string{true: "time", false: "bytes"}[o.BitsPerSecond > 0], "bandwidth": cmp.Or(o.BitsPerSecond, 1),
	}
	b.current = d
	done, before := b.expect(d, m, seed), usageNow()
	select {
	case b.jobs <- job{b.url(link).String(), d.Name, options}:
	case <-b.exited:
	}
	a, err := b.await(ctx)
	if err != nil {
		return runfile.Sample{}, nil, err
	}
	server, shared := <-done, make([]bool, len(d.mine))
	for _, place := range a.Shared {
		shared[place] = true
	}
	sample := server.Sample
	sample.LatencyMs, sample.CPUMs, sample.MemoryBytes = a.LatencyMs, a.BusyMs, int64(a.Memory)
	before.addSince(&sample)
	return sample, shared, server.err
}

func (b *browser) close() {
	b.stop()
	<-b.exited
}
