package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/setmeet/setmeet/internal/failure"
)

// These are the refusals of a new stream that depend on the node or the account.
const (
	codeNotClustered  jetstream.ErrorCode = 10074
	codeLimitRequired jetstream.ErrorCode = 10113
	codeNoTier        jetstream.ErrorCode = 10120
	codeLimitTooHigh  jetstream.ErrorCode = 10122
)

// These are the streams' limits in an account that requires some, if it has the room.
const (
	objectsBytes   = 1 << 30
	bucketBytesMin = 16 << 20
	queueBytes     = 4 << 20
)

// streamBytesMin is the least limit with which a stream is of use.
const streamBytesMin = 256 << 10

// A reservation is a stream's limit on bytes, for an account that requires one. NATS sets that much aside.
type reservation struct {
	// given is the operator's choice, or zero.
	given int64
	// wanted holds otherwise, and gives way to the account's own limits.
	wanted int64
}

func refusedWith(err error, codes ...jetstream.ErrorCode) bool {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return refused && slices.Contains(codes, refusal.ErrorCode)
}

// create makes a stream, and adapts it to what NATS demands.
func (c *Cluster) create(ctx context.Context, size reservation, attempt func(copies int, maxBytes int64) error) error {
	var maxBytes int64
	for {
		err := attempt(c.streamCopies(), maxBytes)
		switch {
		case refusedWith(err, codeNotClustered) && !c.standalone:
			// A leaf node gives its own name as its cluster's, so only this shows that it is alone.
			c.standalone = true
		case refusedWith(err, codeLimitRequired) && maxBytes == 0:
			maxBytes, err = c.reserve(ctx, size)
			if err != nil {
				return err
			}
		default:
			return err
		}
	}
}

// reserve returns a positive limit for a new stream. Unless the operator chose it, it leaves half
// of the account's free room to the streams that come later.
func (c *Cluster) reserve(ctx context.Context, size reservation) (int64, error) {
	if size.given > 0 {
		return size.given, nil
	}
	account, err := c.js.AccountInfo(ctx)
	if err != nil {
		return 0, err
	}
	// An account has either limits for each number of copies, or one limit that counts every copy.
	copies := int64(c.streamCopies())
	tier, tiered := account.Tiers[fmt.Sprint("R", copies)]
	free := tier.Limits.MaxStore - int64(tier.ReservedStore)
	if !tiered {
		tier = account.Tier
		free = tier.Limits.MaxStore/copies - int64(tier.ReservedStore) // NATS reports what one copy reserves.
	}

	limit := size.wanted
	if tier.Limits.MaxStore >= 0 {
		limit = min(limit, free/2)
	}
	if tier.Limits.StoreMaxStreamBytes > 0 {
		limit = min(limit, tier.Limits.StoreMaxStreamBytes)
	}
	if limit < streamBytesMin {
		return 0, failure.New(failure.BadOption, "the account has only %s left for a stream", humanize.Bytes(uint64(max(limit, 0)))).
			Advise("raise its limits, or lower {nats-max-bytes}")
	}
	return limit, nil
}

// adviseOnRefusal names the flag that settles an error at the start, if there is one.
func adviseOnRefusal(err error) error {
	switch {
	case refusedWith(err, codeNotClustered, codeNoTier):
		return failure.New(failure.BadOption, "NATS does not keep that many copies (%v)", err).Advise("see {nats-replicas}")
	case refusedWith(err, codeLimitTooHigh) || isFull(err):
		return failure.New(failure.BadOption, "NATS does not set that much room aside (%v)", err).Advise("see {nats-max-bytes}")
	}
	return err
}
