package api

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/transport"
)

// Config describes a server. Most fields are flags of `setmeet serve`, and a zero
// one has the flag's default.
type Config struct {
	Listen string // host:port; port 0 picks one
	Data   string // the directory of stored sets

	TLSCert, TLSKey string // PEM files

	NATS NATS

	// Without any of these three, the server is for this machine alone.
	Token     string // its bearer may do everything
	ReadToken string // its bearer may intersect with any set
	Public    bool   // anyone may intersect with public sets and Files, and join locks named demo-*

	AllowOrigins []string // of pages that may call the server
	AllowHosts   []string // that a reverse proxy sends

	// Files are served as read-only sets, by name.
	Files map[string]string
	// Format is how Files are read. By is for the directories among them, and the
	// fields of a table for the others.
	Format client.Format

	MaxUpload   int64 // bytes, after decompression
	MaxKeys     int64 // in a stored set, and in an upload with its repeats
	MaxSessions int   // at once; as many writes may be under way besides

	// Timeout is how long a client may show no sign of life, and MaxTime how long
	// a session may last. A negative one is no limit.
	Timeout, MaxTime time.Duration
	// Grace is how long work under way may go on once Run's context has ended.
	// A negative one is none.
	Grace time.Duration

	// Program is the setmeet command, which carries out benchmarks. By default it is
	// looked for on the PATH.
	Program string

	Logger *slog.Logger
}

// NATS makes a server one replica of a cluster. Data then holds only its copies of
// the sets. docs/cluster.md has the settings that NATS itself needs.
type NATS struct {
	URL string // or several, between commas; without it there is no cluster

	Creds, NKey            string // files; a user and password, or a token, go in the URL
	TLSCert, TLSKey, TLSCA string // PEM files

	Name     string // of the buckets and subjects
	Replicas int    // how many NATS nodes keep a new cluster's data
	MaxBytes int64  // that the sets and runs may take there; zero leaves it as it is

	// Lease is how long a silent replica keeps its locks and its run, and Collect how
	// often old versions are removed.
	Lease, Collect time.Duration
}

// withDefaults fills in the zero fields, but for Data, which depends on the user.
func (c Config) withDefaults() Config {
	c.Listen = cmp.Or(c.Listen, rest.DefaultListen)
	c.MaxUpload = cmp.Or(c.MaxUpload, rest.DefaultMaxUpload)
	c.MaxKeys = cmp.Or(c.MaxKeys, rest.DefaultMaxKeys)
	c.MaxSessions = cmp.Or(c.MaxSessions, rest.DefaultMaxSessions)
	c.Timeout = cmp.Or(c.Timeout, transport.DefaultLimits.Silence)
	c.MaxTime = cmp.Or(c.MaxTime, transport.DefaultLimits.Total)
	c.Grace = cmp.Or(c.Grace, rest.DefaultGrace)
	c.NATS = NATS(cluster.Config(c.NATS).WithDefaults())
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}
