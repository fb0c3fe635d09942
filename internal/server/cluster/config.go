package cluster

import (
	"cmp"
	"log/slog"
	"regexp"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/setmeet/setmeet/internal/failure"
)

// Config says how to reach a cluster. It has the same fields as api.NATS, which documents them.
type Config struct {
	URL                    string
	Creds, NKey            string
	TLSCert, TLSKey, TLSCA string
	Name                   string
	Replicas               int
	MaxBytes               int64
	Lease, Collect         time.Duration
}

// WithDefaults fills in the zero fields, except Replicas, whose default depends on NATS.
func (c Config) WithDefaults() Config {
	c.Name = cmp.Or(c.Name, "setmeet")
	c.Lease = cmp.Or(c.Lease, 10*time.Second) // NATS takes up to 9 s to elect a leader.
	c.Collect = cmp.Or(c.Collect, time.Minute)
	return c
}

var nameSyntax = regexp.MustCompile(`^[A-Za-z0-9_-]{1,32}$`)

func (c Config) check() error {
	switch {
	case !nameSyntax.MatchString(c.Name):
		return failure.New(failure.BadOption, "%.50q cannot name a cluster", c.Name).
			Advise("{nats-name} takes up to 32 letters, digits, '_' and '-'")
	case c.Replicas < 0 || c.Replicas > 5:
		return failure.New(failure.BadOption, "NATS cannot keep %d copies of the data", c.Replicas).
			Advise("{nats-replicas} is from 1 to 5")
	case c.Lease < time.Second || c.Collect < time.Second:
		return failure.New(failure.BadOption, "%v is too short", min(c.Lease, c.Collect)).
			Advise("{nats-lease} and {nats-collect} are at least 1s")
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return failure.New(failure.BadOption, "a certificate for NATS or its key is missing").
			Advise("{nats-tls-cert} and {nats-tls-key} go together")
	}
	return nil
}

// options returns the settings of the connection to NATS.
func (c Config) options(logger *slog.Logger) ([]nats.Option, error) {
	options := []nats.Option{
		nats.Name("setmeet"),

		// A replica never gives up on NATS.
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond),
		nats.IgnoreAuthErrorAbort(),
		// With a buffer, a write that was reported as failed would be sent much later.
		nats.ReconnectBufSize(-1),

		// A node that has gone silent is left within seconds.
		nats.PingInterval(time.Second),
		nats.MaxPingsOutstanding(3),
		nats.FlusherTimeout(callMax),

		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			logger.Warn("the connection to NATS is broken", "error", err)
		}),
		nats.ReconnectHandler(func(conn *nats.Conn) {
			logger.Info("connected to NATS", "address", conn.ConnectedAddr())
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			logger.Warn("NATS complains", "error", err)
		}),
	}
	if c.Creds != "" {
		options = append(options, nats.UserCredentials(c.Creds))
	}
	if c.TLSCert != "" {
		options = append(options, nats.ClientCert(c.TLSCert, c.TLSKey))
	}
	if c.TLSCA != "" {
		options = append(options, nats.RootCAs(c.TLSCA))
	}
	if c.NKey != "" {
		nkey, err := nats.NkeyOptionFromSeed(c.NKey)
		if err != nil {
			return nil, err
		}
		options = append(options, nkey)
	}
	return options, nil
}
