package client

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math/rand/v2"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/session"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// A Result is the outcome of a session with a stored set.
type Result struct {
	*intersect.Result
	rules keys.Rules
}

// Shared reports whether the stored set has the text's key. The text must be one
// that was given to Intersect.
func (r *Result) Shared(text []byte) bool {
	key, ok, _ := r.rules.Key(text) // Intersect has refused any that is malformed.
	return ok && r.Result.Shared(key)
}

// Intersect finds which of the texts a stored set has, under that set's key rules.
// For a composite key, a text is a row of CSV, in the order of the set's KeyColumns.
//
// It fills in the options' KeyRules and Elements, and the Seed and RoundTrip if they are
// zero. The naive method and the paper's cost rule send keys, and so read the texts twice.
func (c *Client) Intersect(ctx context.Context, name string, texts iter.Seq[[]byte], options intersect.Options) (*Result, error) {
	to, err := c.setURL(name)
	if err != nil {
		return nil, err
	}
	link, err := transport.Dial(ctx, c.direct, to, c.token, c.limits)
	if err != nil {
		return nil, exported(err)
	}
	result, err := intersectOn(link, texts, options)
	if err != nil {
		return nil, exported(link.Close(err))
	}
	go link.Close(nil) // The goodbye takes a round trip, and cannot change the result.
	return result, nil
}

func intersectOn(link *transport.Link, texts iter.Seq[[]byte], options intersect.Options) (*Result, error) {
	offer, err := intersect.ReadOffer(link)
	if err != nil {
		return nil, err
	}
	rules, err := keys.Parse(offer.KeyRules())
	if err != nil {
		return nil, err
	}
	mine := session.Side{KeyRules: offer.KeyRules(), Keys: keysOf(link.Context(), texts, rules)}
	var keyErr error
	mine.Set, err = intersect.NewSet(func(yield func([]byte) bool) {
		for key, err := range mine.Keys {
			keyErr = err
			if err != nil || !yield(key) {
				return
			}
			mine.Tally.Add(key)
		}
	})
	if err := errors.Join(err, keyErr); err != nil {
		return nil, err
	}
	options.Seed = cmp.Or(options.Seed, rand.Uint64())
	options.RoundTrip = cmp.Or(options.RoundTrip, link.RoundTrip())
	result, err := mine.Intersect(offer, options)
	return &Result{result, rules}, err
}

// keysOf yields the keys of those texts that have one, until the context ends.
func keysOf(ctx context.Context, texts iter.Seq[[]byte], rules keys.Rules) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for text := range texts {
			if ctx.Err() != nil {
				yield(nil, context.Cause(ctx))
				return
			}
			key, ok, err := rules.Key(text)
			if (ok || err != nil) && !yield(key, err) {
				return
			}
		}
	}
}
