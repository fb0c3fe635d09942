package api

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/transport"
)

// Config describes a server. A zero field has the default of the matching flag
// of `setmeet serve`.
type Config struct {
	Listen string // host:port; port 0 picks one
	Token  string // without one, the server is for this machine alone

	// Files are served as read-only sets, by name.
	Files map[string]string
	// KeyRules is the descriptor that Files are read under, such as "text/1+fold".
	KeyRules string
	// Zero says that the records of Files end in NUL.
	Zero bool

	// Timeout is how long a client may show no sign of life, and MaxTime how long
	// a session may last. A negative one is no limit.
	Timeout, MaxTime time.Duration

	Logger *slog.Logger
}

func (c Config) withDefaults() Config {
	c.Listen = cmp.Or(c.Listen, "127.0.0.1:8080")
	c.KeyRules = cmp.Or(c.KeyRules, keys.Rules{}.Descriptor())
	c.Timeout = max(cmp.Or(c.Timeout, transport.DefaultLimits.Silence), 0)
	c.MaxTime = max(cmp.Or(c.MaxTime, transport.DefaultLimits.Total), 0)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}
