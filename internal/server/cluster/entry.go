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

// These are the formats of entries. Each entry has the oldest that can express it, so that
// replicas of an earlier release refuse only what they would misread.
const (
	FirstFormat = 1
	// LayeredFormat is for a set that has changes which have yet to settle.
	LayeredFormat = 2
	newestFormat  = LayeredFormat
)

// An Entry is the state of a key. A key is a kind, a dot and a name.
type Entry struct {
	// Format is FirstFormat, unless a change to the entry sets a later one.
	Format int `json:"format"`
	// Value is nil if the key has none.
	Value json.RawMessage `json:"value"`
	// Files are kept for as long as an entry lists them. Other copies of the entry share
	// the map, so replace it and never change it.
	Files map[string]File `json:"files,omitempty"`

	// Revision is that of the last write, or 0 if the key has never been written.
	Revision uint64 `json:"-"`
	// err says why the entry cannot be read. It completes a sentence about the entry.
	err error
}

// Decode parses the entry's value. It leaves value as it is if the entry has none.
func (e Entry) Decode(value any) error {
	if e.err != nil || e.Value == nil {
		return e.err
	}
	return json.Unmarshal(e.Value, value)
}

// Set replaces the entry's value.
func (e *Entry) Set(value any) {
	e.Value, _ = json.Marshal(value) // Plain fields cannot fail.
}

// The largest sets list 10,000 files, which fit in a message only when packed.
var (
	packer, _   = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	unpacker, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(1<<28))
)

func decodeEntry(data []byte, revision uint64) Entry {
	e := Entry{Revision: revision}
	if len(data) == 0 {
		return e
	}
	text, err := unpacker.DecodeAll(data, nil)
	if err == nil {
		err = json.Unmarshal(text, &e)
	}
	switch {
	case e.Format > newestFormat:
		e.err = fmt.Errorf("has format %d, newer than this server's %d: update setmeet", e.Format, newestFormat)
	case err != nil || e.Format < FirstFormat:
		e.err = errors.New("is damaged")
	}
	return e
}

// Unchanged is what a change returns to have nothing written.
var Unchanged = errors.New("unchanged") //nolint:revive,staticcheck // It is no failure, like fs.SkipDir.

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
		err := change(&e)
		if errors.Is(err, Unchanged) {
			return nil
		}
		if err != nil {
			return err
		}
		revision, err := c.swap(key, e)
		if err == nil {
			c.mirror.await(revision) // This lets the caller read the write back at once.
		}
		if !errors.Is(err, errConflict) {
			return err
		}
		if !sleep(ctx, rand.N(pause)) {
			return context.Cause(ctx)
		}
	}
}

// swap writes e if the key is still at e's revision, and returns the new revision.
func (c *Cluster) swap(key string, e Entry) (uint64, error) {
	var data []byte
	if e.Value != nil {
		e.Format = max(e.Format, FirstFormat)
		text, _ := json.Marshal(e) // The value came from JSON.
		data = packer.EncodeAll(text, nil)
	}
	ctx, cancel := context.WithTimeout(context.Background(), callMax)
	defer cancel()
	revision, err := c.bucket.Update(ctx, key, data, e.Revision)
	switch {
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
