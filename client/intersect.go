package client

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"

	"github.com/setmeet/setmeet/internal/keys"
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
	key, ok, _ := r.rules.Key(text) // Intersect has refused any that is malformed
	return ok && r.Result.Shared(key)
}

// Intersect finds which of the texts a stored set has, under that set's key rules.
// For a composite key, a text is a row of CSV.
//
// It fills in the options' KeyRules and Elements, and the Seed and RoundTrip if
// they are zero. Only the naive method reads texts twice, and sends them.
func (c *Client) Intersect(ctx context.Context, name string, texts iter.Seq[[]byte], options intersect.Options) (*Result, error) {
	to, err := c.setURL(name)
	if err != nil {
		return nil, err
	}
	link, err := transport.Dial(ctx, c.direct, to, c.token, c.limits)
	if err != nil {
		return nil, public(err)
	}
	result, err := meet(link, texts, options)
	if err != nil {
		return nil, link.Close(err)
	}
	go link.Close(nil) // the goodbye takes a round trip, and cannot change the result
	return result, nil
}

func meet(link *transport.Link, texts iter.Seq[[]byte], options intersect.Options) (*Result, error) {
	offer, err := intersect.ReadOffer(link)
	if err != nil {
		return nil, err
	}
	rules, err := keys.Parse(offer.KeyRules())
	if err != nil {
		return nil, err
	}
	var malformed error
	keyed := func(yield func([]byte) bool) {
		over := link.Context().Done()
		for text := range texts {
			select {
			case <-over: // then the session fails at its first write
				return
			default:
			}
			key, ok, err := rules.Key(text)
			if malformed = err; err != nil || ok && !yield(key) {
				return
			}
		}
	}
	set, err := intersect.NewSet(keyed)
	if err = errors.Join(err, malformed); err != nil {
		return nil, err
	}
	options.KeyRules, options.Elements = offer.KeyRules(), nil
	if options.Method == intersect.Naive {
		options.Elements = func(yield func([]byte, error) bool) {
			keyed(func(key []byte) bool { return yield(key, nil) })
		}
	}
	if options.Seed == 0 {
		options.Seed = rand.Uint64()
	}
	if options.RoundTrip == 0 {
		options.RoundTrip = link.RoundTrip()
	}
	result, err := offer.Intersect(set, options)
	return &Result{result, rules}, err
}
