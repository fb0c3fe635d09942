package intersectbench

import (
	"bytes"
	"context"
	"crypto/rand"
	"net/url"
	"time"

	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/client"
)

// A remoteServer is a running setmeet server, which stores a set for the length of the run.
type remoteServer struct {
	client   *client.Client
	endpoint endpoint
	setName  string
	stored   bool // It says that the set exists, and must be deleted at the end.
}

// openRemote writes into the link the least of five round trips to the server.
func openRemote(ctx context.Context, address, token string, link *runfile.Link) (*remoteServer, error) {
	c, err := client.New(address, client.Options{Token: token})
	if err != nil {
		return nil, err
	}
	roundTrip := time.Hour
	for range 5 {
		start := time.Now()
		if _, err := c.Describe(ctx, "sample-1k"); err != nil {
			return nil, err
		}
		roundTrip = min(roundTrip, time.Since(start))
	}
	link.MeasuredRoundTripMs = milliseconds(roundTrip)
	base, _ := url.Parse(address) // client.New has checked it.
	name := "bench-" + rand.Text()
	to := endpoint{set: base.JoinPath("v1", "sets", name), token: token, roundTrip: roundTrip}
	return &remoteServer{client: c, endpoint: to, setName: name}, nil
}

func (r *remoteServer) store(ctx context.Context, sets *setPair) error {
	var lines bytes.Buffer
	for _, key := range sets.theirs {
		lines.Write(key)
		lines.WriteByte('\n')
	}
	_, err := r.client.Put(ctx, r.setName, client.Upload{Lines: &lines, Format: client.Format{Raw: true}})
	if err != nil {
		return err
	}
	r.stored = true
	return nil
}

func (r *remoteServer) runTrial(ctx context.Context, t trial) (runfile.Sample, []bool, error) {
	return runClient(ctx, r.endpoint, t, func() error { return nil })
}

func (r *remoteServer) close() error {
	if !r.stored {
		return nil
	}
	return r.client.Delete(context.Background(), r.setName, client.Condition{})
}
