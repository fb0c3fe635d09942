package cluster

import (
	"context"
	"errors"
	"time"
)

// retryPause is short beside an election in NATS, which takes seconds.
const retryPause = 100 * time.Millisecond

// RetryWhileUnavailable calls attempt until it succeeds or fails with anything but
// ErrUnavailable. It makes one attempt whatever the context says. If that ends first,
// it returns the last attempt's error.
func RetryWhileUnavailable(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if !errors.Is(err, ErrUnavailable) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(retryPause):
		}
	}
}
