package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/setmeet/setmeet/internal/server/rest"
)

// slots limit how many of something are under way. The limit is the channel's capacity.
type slots chan struct{}

// take reports whether there was a free slot, which the caller must then release.
func (s slots) take() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) release() { <-s }

// A budget limits one kind of work that visitors can ask for. A visitor is a caller without a
// token on a server that has one. Visitors share half of the slots, so they cannot shut out the others.
type budget struct {
	// work names what takes the slots, in the plural.
	work string
	// flag is the option that sets the limit, in braces.
	flag string
	all  slots
	// visitors is nil on a server that has no token.
	visitors slots
}

func newBudget(work string, config *Config) *budget {
	return newBudgetOf(work, "{max-sessions}", config.MaxSessions, config)
}

func newBudgetOf(work, flag string, limit int, config *Config) *budget {
	b := &budget{work: work, flag: flag, all: make(slots, limit)}
	if config.hasToken() {
		b.visitors = make(slots, (limit+1)/2)
	}
	return b
}

// take takes a slot for a request, or returns the problem to answer with.
func (b *budget) take(c echo.Context) (release func(), err error) {
	if b.visitors == nil || roleOf(c) >= reader {
		return b.takeFromAll(c)
	}
	if !b.visitors.take() {
		return nil, busy(c, http.StatusTooManyRequests, "%d %s without a token are under way, which is the limit (half of %s)",
			cap(b.visitors), b.work, spellFlags(b.flag))
	}
	releaseFromAll, err := b.takeFromAll(c)
	if err != nil {
		b.visitors.release()
		return nil, err
	}
	return func() {
		releaseFromAll()
		b.visitors.release()
	}, nil
}

func (b *budget) takeFromAll(c echo.Context) (release func(), err error) {
	if !b.all.take() {
		return nil, busy(c, http.StatusServiceUnavailable, "%d %s are under way, which is the limit (%s)",
			cap(b.all), b.work, spellFlags(b.flag))
	}
	return b.all.release, nil
}

// inUse returns how many slots are taken.
func (b *budget) inUse() int { return len(b.all) }

// busy refuses a request for which there is no room at present.
func busy(c echo.Context, status int, format string, args ...any) error {
	askToRetry(c)
	return problem(status, format, args...).withCode(rest.Busy)
}

func askToRetry(c echo.Context) { c.Response().Header().Set("Retry-After", "1") }
