package lockserver

import (
	"time"

	"golang.org/x/time/rate"

	"github.com/setmeet/setmeet/internal/lock"
)

// limits apply to one kind of lock: the ordinary ones, or the demo's.
type limits struct {
	lock.CoordinatorConfig
	locks       int        // locks is how many of this kind may be in use at once.
	links       int        // links is how many each may have, counting watchers.
	messageRate rate.Limit // messageRate is how many messages are read from a link in a second.
}

var (
	ordinaryLimits = &limits{
		locks:       4096,
		links:       2 * lock.MaxMembers,
		messageRate: rate.Inf,
	}
	demoLimits = &limits{
		CoordinatorConfig: lock.CoordinatorConfig{MaxMembers: 32, MaxTTL: 30 * time.Second},
		locks:             16,
		links:             64,
		messageRate:       500,
	}
)

func limitsOf(name string) *limits {
	if IsDemo(name) {
		return demoLimits
	}
	return ordinaryLimits
}
