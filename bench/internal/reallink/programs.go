package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/setmeet/setmeet/bench/internal/intersectbench"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/internal/testkit/serveproc"
)

// A program is a setmeet program, and a server that it runs.
type program struct {
	path  string
	token string
	port  string
	stop  func()
}

// comparePrograms times `intersect FILE URL` of two programs, each against its own server.
// They take turns, and every output is checked.
func comparePrograms(ctx context.Context, request runfile.Request, links []runfile.Link, hosts map[string]string, paths [2]string) error {
	plan, err := intersectbench.NewPlan(runfile.Request{Workloads: request.Workloads}, nil)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "setmeet-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var programs [2]*program
	for i, path := range paths {
		programs[i], err = startProgram(path, filepath.Join(dir, fmt.Sprint("data", i)))
		if err != nil {
			return err
		}
		defer programs[i].stop()
	}
	fmt.Println("| Workload | Link | Old | New | Times faster |")
	fmt.Println("|---|---|--:|--:|--:|")
	gains := map[string][]float64{}
	for _, w := range plan.Workloads() {
		mine, theirs, err := w.Elements(1)
		if err != nil {
			return err
		}
		job, err := newJob(ctx, dir, programs, mine, theirs)
		if err != nil {
			return err
		}
		for _, link := range links {
			ms, err := job.timeInTurns(ctx, hosts[link.Name], request.Trials)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", w.Name, link.Name, err)
			}
			gains[link.Name] = append(gains[link.Name], ms[0]/ms[1])
			fmt.Printf("| %s | %s | %.0f ms | %.0f ms | %.2f |\n", w.Name, link.Name, ms[0], ms[1], ms[0]/ms[1])
		}
	}
	for _, link := range links {
		mean, _ := stats.GeometricMean(gains[link.Name]) // There is at least one workload.
		fmt.Printf("| geometric mean | %s | | | %.2f |\n", link.Name, mean)
	}
	return nil
}

func startProgram(path, data string) (*program, error) {
	p := &program{path: path, token: rand.Text()}
	server := p.command(context.Background(), "serve", "--listen", "0.0.0.0:0", "--data", data)
	address, ended, err := serveproc.Start(server)
	if err != nil {
		return nil, err
	}
	p.stop = func() {
		_ = server.Process.Kill() // It may have had the same Ctrl-C as this process.
		ended()
	}
	listening, err := url.Parse(address)
	if err != nil {
		p.stop()
		return nil, err
	}
	p.port = listening.Port()
	return p, nil
}

func (p *program) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, p.path, args...)
	cmd.Env = append(os.Environ(), "SETMEET_TOKEN="+p.token)
	return cmd
}

// output runs a command. As for grep, the status 1 only says that nothing was printed.
func (p *program) output(ctx context.Context, args ...string) ([]byte, error) {
	out, err := p.command(ctx, args...).Output()
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		return out, err
	}
	if exit.ExitCode() == 1 {
		return out, nil
	}
	return nil, fmt.Errorf("%s %s: %w: %s", p.path, args[0], err, bytes.TrimSpace(exit.Stderr))
}

func (p *program) setURL(host string) string {
	return "http://" + host + ":" + p.port + "/v1/sets/theirs"
}

// A job is a file to intersect with the set that both programs' servers hold.
type job struct {
	programs [2]*program
	file     string
	want     []byte
}

func newJob(ctx context.Context, dir string, programs [2]*program, mine, theirs [][]byte) (*job, error) {
	j := &job{programs: programs, file: filepath.Join(dir, "keys")}
	if err := os.WriteFile(j.file, hexLines(theirs), 0o600); err != nil {
		return nil, err
	}
	for _, p := range programs {
		if _, err := p.output(ctx, "sets", "put", p.setURL("127.0.0.1"), j.file); err != nil {
			return nil, err
		}
	}
	stored := make(map[string]bool, len(theirs))
	for _, key := range theirs {
		stored[string(key)] = true
	}
	var shared [][]byte
	for _, key := range mine {
		if stored[string(key)] {
			shared = append(shared, key)
		}
	}
	j.want = hexLines(shared)
	return j, os.WriteFile(j.file, hexLines(mine), 0o600)
}

func hexLines(keys [][]byte) []byte {
	var lines []byte
	for _, key := range keys {
		lines = append(hex.AppendEncode(lines, key), '\n')
	}
	return lines
}

// timeInTurns returns each program's median time in milliseconds. The first turn only warms them up.
func (j *job) timeInTurns(ctx context.Context, host string, trials int) ([2]float64, error) {
	var times [2][]float64
	for range 1 + trials {
		for i, p := range j.programs {
			start := time.Now()
			got, err := p.output(ctx, "intersect", j.file, p.setURL(host))
			times[i] = append(times[i], 1000*time.Since(start).Seconds())
			if err != nil {
				return [2]float64{}, err
			}
			if !bytes.Equal(got, j.want) {
				return [2]float64{}, fmt.Errorf("the output of %s is wrong", p.path)
			}
		}
	}
	return [2]float64{median(times[0][1:]), median(times[1][1:])}, nil
}
