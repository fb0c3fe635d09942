package cluster

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// history keeps the mirror's gaps rare.
const history = 8

// createStreams leaves those that exist as they are, so an operator may adjust them.
func (c *Cluster) createStreams(ctx context.Context) (err error) {
	name, replicas := c.config.Name, c.config.Replicas
	if replicas == 0 {
		if replicas = 3; c.conn.ConnectedClusterName() == "" {
			replicas = 1
		}
	}
	if c.bucket, err = c.js.KeyValue(ctx, name); errors.Is(err, jetstream.ErrBucketNotFound) {
		c.bucket, err = c.js.CreateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: name, History: history, Replicas: replicas})
	}
	if err != nil {
		return err
	}
	if c.objects, err = c.js.ObjectStore(ctx, name); errors.Is(err, jetstream.ErrBucketNotFound) {
		c.objects, err = c.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: name, Replicas: replicas})
	}
	if err == nil {
		c.chunks, err = c.js.Stream(ctx, "OBJ_"+name)
	}
	if err == nil && c.config.MaxBytes > 0 && c.chunks.CachedInfo().Config.MaxBytes != c.config.MaxBytes {
		capped := c.chunks.CachedInfo().Config
		capped.MaxBytes = c.config.MaxBytes
		c.chunks, err = c.js.UpdateStream(ctx, capped)
	}
	if err != nil {
		return err
	}
	work, err := c.js.Stream(ctx, "WORK_"+name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		work, err = c.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: "WORK_" + name, Subjects: []string{c.workSubject()}, Retention: jetstream.WorkQueuePolicy, Replicas: replicas,
		})
	}
	if err != nil {
		return err
	}
	if c.queue, err = work.Consumer(ctx, "replicas"); errors.Is(err, jetstream.ErrConsumerNotFound) {
		c.queue, err = work.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "replicas", AckWait: c.config.Lease})
	}
	return err
}

// persist repeats a step of the start for as long as it fails in a way that can pass.
func (c *Cluster) persist(ctx context.Context, step func(context.Context) error) error {
	for start, told := time.Now(), false; ; {
		attempt, cancel := context.WithTimeout(ctx, patience)
		err := step(attempt)
		if cancel(); err == nil || c.isFinal(err) || time.Since(start) > startMax || !sleep(ctx, 250*time.Millisecond) {
			if errors.Is(err, nats.ErrNoResponders) {
				return errors.New("it does not answer; start nats-server with --jetstream")
			}
			return err
		}
		if !told && time.Since(start) > patience {
			told = true
			c.logger.Warn("waiting for JetStream", "error", err)
		}
	}
}

// A lone node holds no election, so what it says stands.
func (c *Cluster) isFinal(err error) bool {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	if c.conn.ConnectedClusterName() == "" {
		return refused || errors.Is(err, nats.ErrNoResponders)
	}
	return isFull(err) || refused && refusal.ErrorCode == jetstream.JSErrCodeJetStreamNotEnabledForAccount
}

// withoutURL keeps a password in it out of the message.
func withoutURL(err error) error {
	if errors.As(err, new(*url.Error)) {
		return errors.New("--nats is not a URL such as nats://HOST:4222")
	}
	return err
}
