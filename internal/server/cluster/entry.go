package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const format = 1

// An Entry is the state of a key. A key is a kind, a dot and a name.
type Entry struct {
	Format int             `json:"format"`
	Value  json.RawMessage `json:"value"` // nil if there is none
	// Files are kept for as long as an entry lists them. The map is shared: replace it.
	Files map[string]File `json:"files,omitempty"`

	Revision uint64 `json:"-"` // 0 if the key has never been written
	err      error
}

// Decode leaves value as it is if the entry has none.
func (e Entry) Decode(value any) error {
	if e.err != nil || e.Value == nil {
		return e.err
	}
	return json.Unmarshal(e.Value, value)
}

// Set replaces the entry's value.
func (e *Entry) Set(value any) {
	e.Value, _ = json.Marshal(value) // plain fields cannot fail
}

// The largest sets list 10,000 files, which fit in a message only when packed.
var (
	packer, _   = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	unpacker, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(1<<28))
)

func decodeEntry(data []byte, revision uint64) (e Entry) {
	if e.Revision = revision; len(data) == 0 {
		return e
	}
	text, err := unpacker.DecodeAll(data, nil)
	if err == nil {
		err = json.Unmarshal(text, &e)
	}
	switch {
	case e.Format > format:
		e.err = fmt.Errorf("has format %d, newer than this server's %d: update setmeet", e.Format, format)
	case err != nil || e.Format != format:
		e.err = errors.New("is damaged")
	}
	return e
}

// Unchanged is what a change returns to have nothing written.
var Unchanged = errors.New("unchanged") //nolint:revive,staticcheck // no error, like fs.SkipDir

var errConflict = errors.New("the entry has changed")

// Update applies change to the key's latest entry, again if another write comes
// between. It refuses an entry that it cannot read. A nil Value removes the key.
func (c *Cluster) Update(ctx context.Context, key string, change func(*Entry) error) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if err := c.Sync(); err != nil {
			return err
		}
		e := c.Get(key)
		if e.err != nil {
			return fmt.Errorf("the entry %s %w", key, e.err)
		}
		if err := change(&e); errors.Is(err, Unchanged) {
			return nil
		} else if err != nil {
			return err
		}
		revision, err := c.swap(key, e)
		if err == nil {
			c.mirror.await(revision) // so that the caller can read it back at once
		}
		if !errors.Is(err, errConflict) {
			return err
		}
		if !sleep(ctx, rand.N(pause)) {
			return context.Cause(ctx)
		}
	}
}

// swap writes e if the key is still at its revision.
func (c *Cluster) swap(key string, e Entry) (uint64, error) {
	var data []byte
	if e.Format = format; e.Value != nil {
		text, _ := json.Marshal(e) // it came from JSON
		data = packer.EncodeAll(text, nil)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	switch revision, err := c.bucket.Update(ctx, key, data, e.Revision); {
	case err == nil:
		return revision, nil
	case errors.Is(err, jetstream.ErrKeyRevisionMismatch):
		return 0, errConflict
	case errors.Is(err, nats.ErrMaxPayload):
		return 0, fmt.Errorf("the entry %s takes %d bytes; raise max_payload in NATS", key, len(data))
	default:
		return 0, unavailable("NATS has not confirmed the write, which may yet take effect (%v)", err)
	}
}
