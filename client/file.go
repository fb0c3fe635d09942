package client

import (
	"context"
	"math/rand/v2"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// A File is what Push, Remove and Pull keep in step with a set.
type File struct {
	// Path names a file or a directory, which is read as the command reads it. "-" is standard input.
	Path string
	// The set decides the key rules. A rule in the Format that the set lacks is an error.
	Format
	// Condition is for the write that Push and Remove make.
	Condition
	// AllowEmpty lets Push empty a set with a file that has no keys.
	AllowEmpty bool
}

// An Outcome says what Push, Remove or Pull has done.
type Outcome struct {
	// Set is the version that was written, or for Pull the one that was current as it began.
	Set Set
	// Count is how many keys the side that was changed now has.
	Count int
	// Added and Removed count the keys that it has gained and lost.
	Added, Removed int
	// Keyless is how many of the file's rows had an empty key.
	Keyless int64
}

func (f File) find() (*input.Source, error) {
	if f.Path == "-" {
		return input.Stdin()
	}
	return input.Find(f.Path)
}

// compare runs a session between a file's keys and a set, in the fewest bytes. If onlyTheirs
// is not nil, it is called with each key that only the set has.
func (c *Client) compare(ctx context.Context, name string, mine *input.Records, onlyTheirs func([]byte) error) (*intersect.Result, error) {
	to, err := c.setURL(name)
	if err != nil {
		return nil, err
	}
	link, err := transport.Dial(ctx, c.direct, to, c.token, c.limits)
	if err != nil {
		return nil, err
	}
	offer, err := intersect.ReadOffer(link)
	if err != nil {
		return nil, link.Close(err)
	}
	result, err := mine.Side().Intersect(offer, intersect.Options{Seed: rand.Uint64(), OnlyTheirs: onlyTheirs})
	if err != nil {
		return nil, link.Close(err)
	}
	_ = link.Close(nil) // The goodbye cannot change the result.
	return result, nil
}
