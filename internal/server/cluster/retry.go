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
	return retry(ctx, retryPause, isUnavailable, attempt)
}

func isUnavailable(err error) bool { return errors.Is(err, ErrUnavailable) }

// retry is the one loop that repeats a call to NATS. It pauses between attempts for as long as
// they fail in a way that can pass, and the context lasts.
func retry(ctx context.Context, pause time.Duration, canPass func(error) bool, attempt func() error) error {
	for {
		err := attempt()
		if err == nil || !canPass(err) || !sleep(ctx, pause) {
			return err
		}
	}
}
