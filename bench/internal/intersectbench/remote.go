package intersectbench

import (
	"bytes"
	"context"
	"crypto/rand"
	"net/url"
	"time"

	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/client"
)

// remote is a running server, on which a set is stored for the length of the run.
type remote struct {
	client      *client.Client
	set         *url.URL
	name, token string
	roundTrip   time.Duration
	stored      bool
}

func openRemote(ctx context.Context, server, token string, link *runfile.Link) (r *remote, err error) {
	r = &remote{name: "bench-" + rand.Text(), token: token, roundTrip: time.Hour}
	if r.client, err = client.New(server, client.Options{Token: token}); err != nil {
		return nil, err
	}
	base, _ := url.Parse(server) // New has checked it
	r.set = base.JoinPath("v1", "sets", r.name)
	for range 5 {
		start := time.Now()
		if _, err := r.client.Describe(ctx, "sample-1k"); err != nil {
			return nil, err
		}
		r.roundTrip = min(r.roundTrip, time.Since(start))
	}
	link.MeasuredRoundTripMs = milliseconds(r.roundTrip)
	return r, nil
}

// uploadable takes the line feeds out of a generated key.
func uploadable(key []byte) {
	for i, c := range key {
		if c == '\n' {
			key[i]++
		}
	}
}

func (r *remote) hold(ctx context.Context, d *data) error {
	var lines bytes.Buffer
	for _, key := range d.theirs {
		lines.Write(key)
		lines.WriteByte('\n')
	}
	_, err := r.client.Put(ctx, r.name, client.Upload{Lines: &lines, Format: client.Format{Raw: true}})
	r.stored = r.stored || err == nil
	return err
}

func (r *remote) trial(ctx context.Context, d *data, m methods.Method, _ runfile.Link, seed uint64) (runfile.Sample, []bool, error) {
	s := methods.Session{Mine: d.mine, Seed: seed, RoundTrip: r.roundTrip, BitsPerSecond: 50e6} // the command's default
	return meet(ctx, r.set, r.token, m, s, func() error { return nil })
}

func (r *remote) close() error {
	if !r.stored {
		return nil
	}
	return r.client.Delete(context.Background(), r.name, client.Condition{})
}
