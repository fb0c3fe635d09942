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
	// transferMax limits one attempt to store or fetch a part, and transferAttemptsMax their number.
	transferMax         = 5 * time.Second
	transferAttemptsMax = 5
)

// A File is a list of objects. No object is ever overwritten.
type File []part

// A part is one object of a File.
type part struct {
	Name string `json:"name"`
	// Chunks is the last token of the subject of the object's chunks.
	Chunks string `json:"chunks"`
}

// An Upload keeps the collector off the files for one entry, until End.
type Upload struct {
	cluster *Cluster
	key     string
	// term is the one that protects the files from collection, or empty if there is none.
	term string
	// began is the bucket's revision when the upload began.
	began uint64

	mu sync.Mutex
	// unlisted are the parts that no swap can have listed.
	unlisted []part
}

// Upload begins to store files for the entry of a key.
func (c *Cluster) Upload(key string) *Upload {
	c.mu.Lock()
	defer c.mu.Unlock()
	u := &Upload{cluster: c, key: key}
	if c.Lasts(c.term.ID) { // A collector waits only for the terms that it can see.
		u.term = c.term.ID
	}
	u.began, _ = c.mirror.position()
	c.uploads[u] = true
	return u
}

// End follows the Update that lists the files, or the decision not to make it.
// It removes at once the parts that no entry can list, because a NATS that they have
// filled takes no other write.
func (u *Upload) End() {
	for _, p := range u.unlisted {
		if u.cluster.purge(u.key, p) != nil {
			break // The collector removes the rest.
		}
	}
	u.cluster.mu.Lock()
	defer u.cluster.mu.Unlock()
	delete(u.cluster.uploads, u)
}

// Check fails if the files may have been collected. It must pass within the change that lists them.
func (u *Upload) Check() error {
	if !u.cluster.Lasts(u.term) {
		return unavailable("this server was cut off during the write, and has not made it")
	}
	u.unlisted = nil
	return nil
}

// settled returns a revision such that each of this replica's uploads which began before it has ended.
func (c *Cluster) settled() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	revision, _ := c.mirror.position()
	for u := range c.uploads {
		revision = min(revision, u.began)
	}
	return revision
}

// Put stores what r holds, and returns it as a File for the entry to list.
func (u *Upload) Put(ctx context.Context, r io.Reader) (File, error) {
	var file File
	var data bytes.Buffer
	for {
		data.Reset()
		if _, err := data.ReadFrom(io.LimitReader(r, partSize)); err != nil {
			return nil, err
		}
		if data.Len() == 0 {
			return file, nil
		}
		var p part
		err := u.cluster.retryTransfer(ctx, "store", func(ctx context.Context) (err error) {
			p, err = u.putPart(ctx, data.Bytes())
			return err
		})
		if err != nil {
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
	p := part{Name: name, Chunks: info.NUID}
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
	limit := attemptMax / 2
	pause := 5 * time.Millisecond
	for {
		attempt, cancel := context.WithTimeout(ctx, limit)
		data, err := c.objects.GetBytes(attempt, objectName(key, p.Name))
		if attempt.Err() != nil {
			limit += attemptMax / 2 // The link may just be slow.
		}
		cancel()
		if err == nil || !sleep(ctx, pause) {
			return data, err
		}
		pause = min(2*pause, 250*time.Millisecond)
	}
}

// Download writes out a file that the key's entry lists, or did until lately.
func (c *Cluster) Download(ctx context.Context, key string, file File, w io.Writer) error {
	for _, p := range file {
		var data []byte
		err := c.retryTransfer(ctx, "deliver", func(ctx context.Context) (err error) {
			data, err = c.getPart(ctx, key, p)
			return err
		})
		if err != nil {
			return err
		}
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	return nil
}

// retryTransfer repeats the transfer of a part, but only while there is a quorum and NATS has
// not refused it. The verb is for the error.
func (c *Cluster) retryTransfer(ctx context.Context, verb string, step func(context.Context) error) error {
	var cutOff atomic.Bool
	for try := 1; ; try++ {
		attempt, cancel := context.WithTimeout(ctx, transferMax)
		// If the transfer is slow for want of a quorum, there is no use in waiting for it.
		slow := time.AfterFunc(attemptMax, func() {
			if c.Sync() != nil {
				cutOff.Store(true)
				cancel()
			}
		})
		err := step(attempt)
		slow.Stop()
		cancel()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case cutOff.Load():
			return errNoQuorum
		case isFull(err):
			return fmt.Errorf("%w (%v)", ErrFull, err) //nolint:errorlint // Callers must not depend on the library's type.
		case try == transferAttemptsMax || errors.Is(err, jetstream.ErrObjectNotFound) || errors.As(err, new(*jetstream.APIError)):
			return unavailable("NATS does not %s a file (%v)", verb, err)
		}
		if err := c.Sync(); err != nil {
			return err
		}
	}
}

// isFull reports whether NATS has refused for lack of room. The codes are for the limits
// of an account, of a node, of its storage and of a stream.
func isFull(err error) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains([]jetstream.ErrorCode{10002, 10023, 10047, 10077}, refusal.ErrorCode)
}
