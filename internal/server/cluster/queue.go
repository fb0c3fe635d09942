package cluster

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"
)

func (c *Cluster) workSubject() string { return c.config.Name + ".work" }

// Enqueue adds a job to the work queue.
func (c *Cluster) Enqueue(job []byte) error {
	ctx, cancel := context.WithTimeout(c.open, callMax)
	defer cancel()
	if _, err := c.js.Publish(ctx, c.workSubject(), job); err != nil {
		return unavailable("NATS has not confirmed the job, which may yet be run (%v)", err)
	}
	return nil
}

// Take offers accept the next job, if one comes within a few seconds. Unless accept
// succeeds, the job is offered again later; even then it may be.
func (c *Cluster) Take(ctx context.Context, accept func(job []byte) error) {
	waiting, cancel := context.WithTimeout(ctx, callMax)
	defer cancel()
	message, err := c.queue.Next(jetstream.FetchContext(waiting))
	if err != nil {
		sleep(waiting, retryPause) // The caller asks again at once.
		return
	}
	if accept(message.Data()) == nil {
		_ = message.Ack() // If this fails, the job is offered again.
	}
}
