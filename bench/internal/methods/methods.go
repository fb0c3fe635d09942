// Package methods holds the ways of intersecting that the benchmarks compare. All
// run on the same kind of link, send frames, and may use every core.
//
// To add a method, declare a Method and list it in All. The command's help, the
// server and the reports learn of it from there.
package methods

import (
	"io"
	"time"

	"github.com/setmeet/setmeet/intersect"
)

// A Role says what part a method plays in a report.
type Role int

// A report holds the first two roles against the best of the last three.
const (
	ForTime  Role = iota + 1 // It is setmeet planning for time, so its bytes depend on the link.
	ForBytes                 // It is setmeet planning for the fewest bytes.
	Ours                     // It is any other method of setmeet's.
	Naive                    // It is the baseline that sends everything.
	Baseline                 // It is any other obvious way to do the job.
	Outside                  // It is another project's.
)

// IsRival reports whether setmeet's methods are judged against those of this role.
func (r Role) IsRival() bool { return r == Naive || r == Baseline || r == Outside }

// An Info is what a report needs to know of a method.
type Info struct {
	Name string
	Role Role
	// Brief says in a few words what the method does, as a label in a picture.
	Brief string
	// About is a sentence for the report's reader.
	About string
}

// A Method is both sides of a way to intersect.
type Method struct {
	Info
	// Prepare does all that a server could do before it knows its client, and
	// returns the server's side of a session.
	Prepare func(theirs [][]byte) Server
	// Client runs the client's side of a session.
	Client func(*Session) error
	// Options returns the client's options. It is nil unless the method speaks
	// setmeet's own protocol.
	Options func(*Session) intersect.Options
	// Command is set in place of those three if the method is a program that the user gave.
	Command string
}

// A Server runs the server's side of one session. Many may run at once.
type Server func(stream io.ReadWriter, seed uint64) error

// A Session is one trial, from the client's side.
type Session struct {
	io.ReadWriter
	// Mine holds the client's keys, which are distinct.
	Mine [][]byte
	Seed uint64
	// RoundTrip is all that the client is told of the link, as it is all that the command measures.
	RoundTrip time.Duration

	// Start starts the clock. The method calls it once it holds the server's
	// hello, and before it looks at Mine.
	Start func()
	// Finish stops the clock. The method calls it as soon as it knows which of
	// Mine are shared.
	Finish func(shared []bool)
}

// All lists setmeet's methods, and then the baselines.
var All = []Method{auto, autoBytes, paper, naive, naiveZstd, hashes}

// OwnProtocol lists the methods that a real server and a browser have too.
var OwnProtocol = []Method{auto, autoBytes, paper, naiveInTurns}

// Negentropy and Bloom describe two methods whose code is in the module bench/peers.
// They are declared here because the published run names them without describing them.
var (
	Negentropy = Info{Name: "negentropy", Role: Outside, Brief: "compares ranges of keys", About: "negentropy is go-nostr's range-based reconciliation, over 32-byte ids."}
	Bloom      = Info{Name: "bloom", Role: Outside, Brief: "sends a Bloom filter", About: "bloom sends a Bloom filter of the smaller set, and then hashes of the keys that pass it."}
)

// Known returns the methods that a report can describe from their names alone.
// A run describes any other method in its notes.
func Known() []Info {
	var known []Info
	for _, m := range All {
		known = append(known, m.Info)
	}
	return append(known, Negentropy, Bloom)
}

// Lookup returns what is known of the named method. One that is not known is
// taken to be another project's.
func Lookup(name string) (info Info, known bool) {
	for _, info := range Known() {
		if info.Name == name {
			return info, true
		}
	}
	return Info{Name: name, Role: Outside}, false
}

// NameOf returns the name of the first method that has the role.
func NameOf(role Role) string {
	for _, m := range All {
		if m.Role == role {
			return m.Name
		}
	}
	return ""
}
