package cluster

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// The collector goes by the subjects of the object store's stream, since the store's
// own list lacks the chunks of an upload that was cut off. It relies on no clock.

func (c *Cluster) chunkSubject(id string) string { return "$O." + c.config.Name + ".C." + id }

func (c *Cluster) objectPrefix() string { return "$O." + c.config.Name + ".M." }

// subjectsOf returns the subjects of a part's chunks and of its description.
func (c *Cluster) subjectsOf(key string, p part) []string {
	encoded := base64.URLEncoding.EncodeToString([]byte(objectName(key, p.Name)))
	return []string{c.chunkSubject(p.Chunks), c.objectPrefix() + encoded}
}

// purge removes a part at once.
func (c *Cluster) purge(key string, p part) (err error) {
	ctx, cancel := context.WithTimeout(c.open, attemptMax)
	defer cancel()
	for _, subject := range c.subjectsOf(key, p) {
		err = cmp.Or(err, c.chunks.Purge(ctx, jetstream.WithPurgeSubject(subject)))
	}
	return err
}

// suspects are the subjects that no entry lists. Each has a revision of the bucket that
// came after it was first found unlisted.
type suspects map[string]uint64

func (c *Cluster) keepCollecting() {
	known := suspects{}
	for sleep(c.open, c.config.Collect) {
		if err := c.collect(c.open, known); err != nil && c.open.Err() == nil {
			c.logger.Warn("cannot collect old files for now", "error", err)
		}
	}
}

// collect removes earlier suspects that no write can still come to list, and notes new ones.
func (c *Cluster) collect(ctx context.Context, known suspects) error {
	if err := c.Sync(); err != nil {
		return err
	}
	// A suspect is due once every upload that could have made it has ended.
	settled := c.settledByAll()
	due := maps.Clone(known)
	maps.DeleteFunc(due, func(_ string, seen uint64) bool { return seen > settled })
	stored, err := c.subjects(ctx)
	if err != nil {
		return err
	}
	unlisted, err := c.unlisted(stored)
	if err != nil {
		return err
	}
	if len(due) > 0 {
		if err := c.cancelLateWrites(unlisted); err != nil {
			return err
		}
		// A late write may have got in just before that.
		if unlisted, err = c.unlisted(stored); err != nil {
			return err
		}
	}
	maps.DeleteFunc(known, func(subject string, _ uint64) bool { return unlisted[subject] == 0 })
	for subject, seen := range unlisted {
		if known[subject] == 0 {
			known[subject] = seen
		} else if due[subject] != 0 {
			if err := c.chunks.Purge(ctx, jetstream.WithPurgeSubject(subject)); err != nil {
				return err
			}
		}
	}
	return nil
}

// settledByAll returns a revision such that every upload which began before it, on any replica, has ended.
func (c *Cluster) settledByAll() uint64 {
	settled := uint64(math.MaxUint64)
	leases, _ := c.All(termKind)
	for _, e := range leases {
		var l lease
		_ = e.Decode(&l) // If this fails, nothing counts as settled.
		settled = min(settled, l.Settled)
	}
	return settled
}

// subjects lists the object stream's subjects. It writes a mark first, by which to recognise
// a list that comes from a node that lags.
func (c *Cluster) subjects(ctx context.Context) (map[string]uint64, error) {
	subject := c.chunkSubject("mark")
	mark, err := c.js.Publish(ctx, subject, nil, jetstream.WithRetryAttempts(0))
	if err != nil {
		return nil, err
	}
	info, err := c.chunks.Info(ctx, jetstream.WithSubjectFilter(">"))
	if err != nil {
		return nil, err
	}
	if info.State.LastSeq < mark.Sequence {
		return nil, errors.New("the list of files is stale")
	}
	delete(info.State.Subjects, subject)
	return info.State.Subjects, c.chunks.Purge(ctx, jetstream.WithPurgeSubject(subject))
}

// unlisted returns those of the stored subjects that no entry lists.
func (c *Cluster) unlisted(stored map[string]uint64) (suspects, error) {
	if err := c.Sync(); err != nil {
		return nil, err
	}
	unlisted := suspects{}
	m := &c.mirror
	m.mu.Lock()
	defer m.mu.Unlock()
	for subject := range stored {
		unlisted[subject] = m.revision
	}
	for kind, entries := range m.entries {
		for name, e := range entries {
			if e.err != nil { // There is no telling what it lists.
				return nil, fmt.Errorf("the entry %s.%s %w", kind, name, e.err)
			}
			for _, file := range e.Files {
				c.removeSubjects(unlisted, kind+"."+name, file)
			}
		}
	}
	return unlisted, nil
}

func (c *Cluster) removeSubjects(from suspects, key string, file File) {
	for _, p := range file {
		for _, subject := range c.subjectsOf(key, p) {
			delete(from, subject)
		}
	}
}

// cancelLateWrites rewrites the entries that unlisted objects were meant for. A
// compare-and-swap that timed out, or whose replica is paused, can then no longer succeed.
func (c *Cluster) cancelLateWrites(unlisted suspects) error {
	keys := map[string]bool{}
	for subject := range unlisted {
		if encoded, ok := strings.CutPrefix(subject, c.objectPrefix()); ok {
			name, _ := base64.URLEncoding.DecodeString(encoded)
			if key, _, ours := strings.Cut(string(name), "/"); ours {
				keys[key] = true
			}
		}
	}
	for key := range keys {
		if err := c.Update(c.open, key, func(*Entry) error { return nil }); err != nil {
			return err
		}
	}
	return nil
}
