// Package lockproto holds the messages that a lock's members and its server exchange as JSON.
package lockproto

import (
	"time"

	"github.com/setmeet/setmeet/internal/lock"
)

// FenceHeader carries LOCK=FENCE on a write to a set.
const FenceHeader = "Setmeet-Fence"

// A Hello is the first message on a lock's WebSocket.
type Hello struct {
	// Key resumes the membership that was given it.
	Key string `json:"key,omitempty"`
	// Label names the member to people who read the lock's status.
	Label string `json:"label,omitempty"`
	// Address is where the member takes direct links.
	Address string `json:"address,omitempty"`
	// Watch asks for the status as it changes, and not to be a member.
	Watch bool `json:"watch,omitempty"`
}

// A Notice is a text message from the server. The first answers the Hello, and is called the welcome.
type Notice struct {
	// ID names the membership. A welcome lacks it if the membership to resume is over.
	ID lock.ID `json:"id,omitempty"`
	// Key lets the member resume on a new link.
	Key string `json:"key,omitempty"`
	// Secret admits direct links. Only a member with an address gets it.
	Secret []byte `json:"secret,omitempty"`
	// Origin is the lock's, as in LockStatus. Only a welcome has it.
	Origin string `json:"origin,omitempty"`

	// Revoked says that the membership has been ended ahead of its lease, so that a holder must
	// stop at once. An End packet follows.
	Revoked bool `json:"revoked,omitempty"`
	// Peers holds other members' addresses. A member with an empty one has left.
	Peers map[lock.ID]string `json:"peers,omitempty"`
	// Lock is the status, for a watcher.
	Lock *LockStatus `json:"lock,omitempty"`

	// Error is a refusal, after which the link closes. Status is the HTTP status that fits it.
	Error  string `json:"error,omitempty"`
	Status int    `json:"status,omitempty"`
}

// A View is what a member chooses to show of itself. Nothing depends on it.
type View struct {
	Inside   bool    `json:"inside"`
	Waiting  bool    `json:"waiting"`
	Token    bool    `json:"token"`
	Last     lock.ID `json:"last"`
	Next     lock.ID `json:"next"`
	Entries  uint32  `json:"entries"`
	Messages uint32  `json:"messages" doc:"Requests and tokens sent"`
	Away     bool    `json:"away,omitempty" doc:"From a watcher: its tab is hidden"`
}

// LockStatus is what the server knows of a lock, which is not who holds it.
type LockStatus struct {
	Name    string       `json:"name"`
	Epoch   uint64       `json:"epoch" doc:"Rises with every reset"`
	State   string       `json:"state" enum:"open,resetting,restarting" doc:"No one enters during a reset, or until the leases from before a restart have run out"`
	Members []LockMember `json:"members" nullable:"false" doc:"In order of joining"`
	Away    int          `json:"away,omitempty" doc:"Hidden tabs that watch the lock"`
	Origin  string       `json:"origin,omitempty" doc:"A random name that tells this lock from those of the same name on other servers"`
}

// A LockMember is one membership.
type LockMember struct {
	ID        lock.ID   `json:"id"`
	Label     string    `json:"label,omitempty"`
	Address   string    `json:"address,omitempty" doc:"For direct links"`
	Joined    time.Time `json:"joined"`
	Connected bool      `json:"connected" doc:"A member without a link stays until its lease ends"`
	View      *View     `json:"view,omitempty" doc:"Only the demo page's members show one"`
}
