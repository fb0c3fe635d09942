package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// partSize bounds what is in flight, since the library's Put has no flow control.
	partSize = 4 << 20
	partMax  = 5 * time.Second
	tries    = 5
)

// A File is a list of objects. No object is ever overwritten.
type File []part

type part struct {
	Name   string `json:"name"`
	Chunks string `json:"chunks"` // the last token of their subject
}

// An Upload keeps the collector off the files for one entry, until End.
type Upload struct {
	cluster *Cluster
	key     string
	term    string
	began   uint64 // revision

	mu       sync.Mutex
	unlisted []part // that no swap can have listed
}

// Upload begins one.
func (c *Cluster) Upload(key string) *Upload {
	c.mu.Lock()
	defer c.mu.Unlock()
	u := &Upload{cluster: c, key: key}
	if c.Lasts(c.term.ID) { // a collector waits only for the terms that it can see
		u.term = c.term.ID
	}
	u.began, _ = c.mirror.position()
	c.uploads[u] = true
	return u
}

// End follows the Update that lists the files, or the decision not to make it.
// What was never offered goes at once: a NATS that it has filled takes no other write.
func (u *Upload) End() {
	for _, p := range u.unlisted {
		if u.cluster.purge(u.key, p) != nil {
			break // the collector has the rest
		}
	}
	u.cluster.mu.Lock()
	defer u.cluster.mu.Unlock()
	delete(u.cluster.uploads, u)
}

// Check must pass within the change that lists the files.
func (u *Upload) Check() error {
	if !u.cluster.Lasts(u.term) {
		return unavailable("this server was cut off during the write, and has not made it")
	}
	u.unlisted = nil
	return nil
}

func (c *Cluster) settled() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	revision, _ := c.mirror.position()
	for u := range c.uploads {
		revision = min(revision, u.began)
	}
	return revision
}

// Put stores what r holds.
func (u *Upload) Put(ctx context.Context, r io.Reader) (file File, err error) {
	for data := new(bytes.Buffer); ; data.Reset() {
		if _, err := data.ReadFrom(io.LimitReader(r, partSize)); err != nil || data.Len() == 0 {
			return file, err
		}
		var p part
		if err := u.cluster.retry(ctx, "store", func(ctx context.Context) (err error) {
			p, err = u.putPart(ctx, data.Bytes())
			return err
		}); err != nil {
			return nil, err
		}
		file = append(file, p)
	}
}

// putPart reads back what it has written. While a leader is being elected, Put can
// send a chunk again after a later one, and still report success.
func (u *Upload) putPart(ctx context.Context, data []byte) (part, error) {
	name := rand.Text()[:16]
	info, err := u.cluster.objects.PutBytes(ctx, objectName(u.key, name), data)
	if err != nil {
		return part{}, err
	}
	p := part{name, info.NUID}
	u.mu.Lock()
	u.unlisted = append(u.unlisted, p)
	u.mu.Unlock()
	stored, err := u.cluster.getPart(ctx, u.key, p)
	if err == nil && !bytes.Equal(stored, data) {
		err = jetstream.ErrDigestMismatch
	}
	return p, err
}

func objectName(key, part string) string { return key + "/" + part }

// getPart asks again soon, because the node that answers may lag or be cut off.
func (c *Cluster) getPart(ctx context.Context, key string, p part) ([]byte, error) {
	for limit, pause := attemptMax/2, 5*time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		attempt, cancel := context.WithTimeout(ctx, limit)
		data, err := c.objects.GetBytes(attempt, objectName(key, p.Name))
		if attempt.Err() != nil {
			limit += attemptMax / 2
		}
		if cancel(); err == nil || !sleep(ctx, pause) {
			return data, err
		}
	}
}

// Download writes out a file that the key's entry lists, or did until lately.
func (c *Cluster) Download(ctx context.Context, key string, file File, w io.Writer) error {
	for _, p := range file {
		var data []byte
		if err := c.retry(ctx, "deliver", func(ctx context.Context) (err error) {
			data, err = c.getPart(ctx, key, p)
			return err
		}); err != nil {
			return err
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}

// retry goes on only while there is a quorum, and NATS has not said no.
func (c *Cluster) retry(ctx context.Context, verb string, step func(context.Context) error) error {
	var cutOff atomic.Bool
	for try := 1; ; try++ {
		attempt, cancel := context.WithTimeout(ctx, partMax)
		slow := time.AfterFunc(attemptMax, func() {
			if c.Sync() != nil {
				cutOff.Store(true)
				cancel()
			}
		})
		err := step(attempt)
		slow.Stop()
		switch cancel(); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case cutOff.Load():
			return errNoQuorum
		case isFull(err):
			return fmt.Errorf("%w (%v)", ErrFull, err) //nolint:errorlint // its type is no business of the caller's
		case try == tries || errors.Is(err, jetstream.ErrObjectNotFound) || errors.As(err, new(*jetstream.APIError)):
			return unavailable("NATS does not %s a file (%v)", verb, err)
		}
		if err := c.Sync(); err != nil {
			return err
		}
	}
}

// isFull knows the limits of an account, of a node, of its storage and of a stream.
func isFull(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains([]jetstream.ErrorCode{10002, 10023, 10047, 10077}, refusal.ErrorCode)
}
