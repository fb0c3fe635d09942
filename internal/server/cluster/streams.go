package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/setmeet/setmeet/internal/failure"
)

// history is how many revisions of a key the bucket keeps. With several, the mirror's gaps are rare.
const history = 8

// openStreams creates the streams that are missing. It leaves the others as they are, so that
// an operator may adjust them.
func (c *Cluster) openStreams(ctx context.Context) error {
	// The objects come first, because the bucket's limit may follow from theirs.
	if err := c.openObjects(ctx); err != nil {
		return err
	}
	if err := c.openBucket(ctx); err != nil {
		return err
	}
	return c.openQueue(ctx)
}

// onLoneNode reports whether the NATS node is in no cluster of its own.
func (c *Cluster) onLoneNode() bool { return c.standalone || c.conn.ConnectedClusterName() == "" }

// streamCopies returns how many nodes are to keep a new stream.
func (c *Cluster) streamCopies() int {
	switch {
	case c.config.Replicas != 0:
		return c.config.Replicas
	case c.onLoneNode():
		return 1
	}
	return 3
}

func (c *Cluster) openBucket(ctx context.Context) (err error) {
	name := c.config.Name
	c.bucket, err = c.js.KeyValue(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		size := max(c.chunks.CachedInfo().Config.MaxBytes/4, bucketBytesMin)
		err = c.create(ctx, reservation{wanted: size}, func(copies int, maxBytes int64) (err error) {
			c.bucket, err = c.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, History: history, Replicas: copies, MaxBytes: maxBytes})
			return err
		})
	}
	return err
}

func (c *Cluster) openObjects(ctx context.Context) (err error) {
	name := c.config.Name
	c.objects, err = c.js.ObjectStore(ctx, name)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		err = c.create(ctx, reservation{given: c.config.MaxBytes, wanted: objectsBytes}, func(copies int, maxBytes int64) (err error) {
			c.objects, err = c.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: name, Replicas: copies, MaxBytes: maxBytes})
			return err
		})
	}
	if err != nil {
		return err
	}
	if c.chunks, err = c.js.Stream(ctx, "OBJ_"+name); err != nil {
		return err
	}
	return c.limitObjects(ctx)
}

// limitObjects applies the limit on storage, the one setting that also holds for a stream that exists.
func (c *Cluster) limitObjects(ctx context.Context) (err error) {
	info := c.chunks.CachedInfo()
	limit := c.config.MaxBytes
	if limit <= 0 || limit == info.Config.MaxBytes {
		return nil
	}
	// NATS would meet the limit by dropping the oldest chunks, whichever sets they belong to.
	if info.State.Bytes > uint64(limit) {
		return failure.New(failure.BadOption, "the sets and runs already take %s", humanize.Bytes(info.State.Bytes)).
			Advise("{nats-max-bytes} must be above that")
	}
	settings := info.Config
	settings.MaxBytes = limit
	c.chunks, err = c.js.UpdateStream(ctx, settings)
	return err
}

func (c *Cluster) openQueue(ctx context.Context) error {
	name := "WORK_" + c.config.Name
	work, err := c.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = c.create(ctx, reservation{wanted: queueBytes}, func(copies int, maxBytes int64) (err error) {
			work, err = c.js.CreateStream(ctx, jetstream.StreamConfig{
				Name:      name,
				Subjects:  []string{c.workSubject()},
				Retention: jetstream.WorkQueuePolicy,
				Discard:   jetstream.DiscardNew,
				Replicas:  copies,
				MaxBytes:  maxBytes,
			})
			return err
		})
	}
	if err != nil {
		return err
	}
	c.queue, err = work.Consumer(ctx, "replicas")
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		c.queue, err = work.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "replicas", AckWait: c.config.Lease})
	}
	return err
}

func (c *Cluster) retryAtStart(ctx context.Context, step func(context.Context) error) error {
	start := time.Now()
	warned := false
	canPass := func(err error) bool {
		if c.isFinal(err) || time.Since(start) > startMax {
			return false
		}
		if !warned && time.Since(start) > callMax {
			warned = true
			c.logger.Warn("waiting for JetStream", "error", err)
		}
		return true
	}
	err := retry(ctx, 250*time.Millisecond, canPass, func() error {
		attempt, cancel := context.WithTimeout(ctx, callMax)
		defer cancel()
		return step(attempt)
	})
	if errors.Is(err, nats.ErrNoResponders) {
		return errors.New("it does not answer; start nats-server with --jetstream")
	}
	return adviseOnRefusal(err)
}

// isFinal reports whether an error at the start would outlast an election. A lone node holds
// none, so whatever it says stands.
func (c *Cluster) isFinal(err error) bool {
	switch {
	case refusedWith(err, jetstream.JSErrCodeStreamNameInUse):
		return false // Another replica has just created the stream, which the next attempt opens.
	case errors.As(err, new(*failure.Error)) || isFull(err):
		return true
	case c.onLoneNode():
		return errors.As(err, new(*jetstream.APIError)) || errors.Is(err, nats.ErrNoResponders)
	}
	return refusedWith(err, jetstream.JSErrCodeJetStreamNotEnabledForAccount, codeNotClustered, codeLimitTooHigh, codeNoTier)
}
