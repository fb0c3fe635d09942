package api

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/failure"
	"github.com/setmeet/setmeet/internal/server/cluster"
	"github.com/setmeet/setmeet/internal/server/rest"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// Config describes the service. Most fields are flags of `setmeet serve`, by which names errors
// refer to them. A zero field has its flag's default.
//
// Without a Token, a ReadToken or Public, the service is for this machine alone.
type Config struct {
	// Listen is the HOST:PORT to listen on, where port 0 picks one. NewHandler does not use it.
	Listen string
	// TLSCert and TLSKey name PEM files, with which the server speaks HTTPS. NewHandler does not use them.
	TLSCert, TLSKey string

	// Data is the directory of stored sets. By default it is setmeet in the user's data directory.
	Data string
	// NATS makes the server one replica of a cluster.
	NATS NATS

	// Token lets its bearer do everything.
	Token string
	// ReadToken lets its bearer intersect with any set.
	ReadToken string
	// Public lets anyone intersect with public sets and Files, open rooms, and join locks named demo-*.
	Public bool
	// AllowOrigins are the origins of the pages that may call the server.
	AllowOrigins []string
	// AllowHosts are the names that a reverse proxy sends as the Host.
	AllowHosts []string

	// Files has the paths of files and directories to serve as read-only sets, by the set's name.
	Files map[string]string
	// Format says how Files are read. Its By applies to the directories among them, and its
	// fields for tables apply to the others.
	Format client.Format

	// MaxUpload limits the bytes of an upload, after decompression.
	MaxUpload int64
	// MaxKeys limits the keys in a stored set, and those in an upload with its repeats.
	MaxKeys int64
	// MaxSessions limits the sessions at once. As many writes may be under way besides.
	MaxSessions int
	// MaxRooms limits the rooms whose hosts are connected to this server, and MaxRoomBytes
	// what each may pass on. RoomExpiry is how long one waits for its guest.
	MaxRooms     int
	MaxRoomBytes int64
	RoomExpiry   time.Duration
	// Timeout is how long a client may show no sign of life, and MaxTime is how long
	// a session may last. A negative one is no limit.
	Timeout, MaxTime time.Duration
	// Grace is how long work under way may go on after Run's context has ended, or after
	// Handler.Close has been called. A negative one is none.
	Grace time.Duration

	// Program is the setmeet command, which carries out benchmarks. By default it is
	// looked for on the PATH.
	Program string
	// External has the shell commands of programs that a run may name as methods, by those
	// names. Every replica of a cluster needs the same.
	External map[string]string

	// Logger gets a line for each request. By default it is slog.Default().
	Logger *slog.Logger
}

// NATS makes a server one replica of a cluster. Data then holds only its copies of
// the sets. docs/cluster.md has the settings that NATS itself needs.
type NATS struct {
	// URL is that of a NATS node, or several between commas. Without it there is no cluster.
	URL string

	// Creds names a credentials file, and NKey a seed file. A user and password, or a token, go in the URL.
	Creds, NKey string
	// TLSCert and TLSKey name the PEM files of a client certificate, and TLSCA that of the authority to trust.
	TLSCert, TLSKey, TLSCA string

	// Name is that of the buckets and subjects. Servers with the same one are a cluster.
	Name string
	// Replicas is how many NATS nodes keep a new cluster's data.
	Replicas int
	// MaxBytes limits what the sets and runs may take in NATS. Zero leaves the limit as it is.
	MaxBytes int64

	// Lease is how long a silent replica keeps its locks and its run, and Collect is how
	// often old versions are removed.
	Lease, Collect time.Duration
}

// withDefaults fills in the zero fields. It leaves Data, because a server that was given no
// directory may do without one.
func (c Config) withDefaults() Config {
	c.Listen = cmp.Or(c.Listen, rest.DefaultListen)
	c.MaxUpload = cmp.Or(c.MaxUpload, rest.DefaultMaxUpload)
	c.MaxKeys = cmp.Or(c.MaxKeys, rest.DefaultMaxKeys)
	c.MaxSessions = cmp.Or(c.MaxSessions, rest.DefaultMaxSessions)
	c.MaxRooms = cmp.Or(c.MaxRooms, rest.DefaultMaxRooms)
	c.MaxRoomBytes = cmp.Or(c.MaxRoomBytes, rest.DefaultMaxRoomBytes)
	c.RoomExpiry = cmp.Or(c.RoomExpiry, rest.DefaultRoomExpiry)
	c.Timeout = cmp.Or(c.Timeout, transport.DefaultLimits.Silence)
	c.MaxTime = cmp.Or(c.MaxTime, transport.DefaultLimits.Total)
	c.Grace = cmp.Or(c.Grace, rest.DefaultGrace)
	c.NATS = NATS(cluster.Config(c.NATS).WithDefaults())
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}

func (c Config) checkLimits() error {
	if c.MaxUpload < 0 || c.MaxSessions < 0 || c.MaxKeys < 0 {
		return failure.New(failure.BadOption, "limits must be positive").
			Advise("check {max-upload}, {max-keys} and {max-sessions}")
	}
	if c.MaxRooms < 0 || c.MaxRoomBytes < 0 || c.RoomExpiry < 0 {
		return failure.New(failure.BadOption, "the limits on rooms must be positive").
			Advise("check {max-rooms}, {max-room-bytes} and {room-expiry}")
	}
	if c.MaxKeys > intersect.MaxLen {
		return failure.New(failure.BadOption, "a set has at most %d keys", intersect.MaxLen).Advise("lower {max-keys}")
	}
	return nil
}

func (c Config) hasToken() bool { return c.Token != "" || c.ReadToken != "" }

// isUnguarded reports whether everyone who reaches the service may do everything.
func (c Config) isUnguarded() bool { return !c.hasToken() && !c.Public }
