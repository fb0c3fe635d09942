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
	Key     string `json:"key,omitempty"`     // resumes the membership that was given it
	Label   string `json:"label,omitempty"`   // for people who read the lock's status
	Address string `json:"address,omitempty"` // where the member takes direct links
	Watch   bool   `json:"watch,omitempty"`   // asks for the status as it changes, and not to be a member
}

// A Notice is a text message from the server. The first answers the Hello.
type Notice struct {
	ID     lock.ID `json:"id,omitempty"` // absent if the membership to resume is over
	Key    string  `json:"key,omitempty"`
	Secret []byte  `json:"secret,omitempty"` // admits direct links; absent where there are none

	Peers map[lock.ID]string `json:"peers,omitempty"` // addresses; an empty one has left
	Lock  *LockStatus        `json:"lock,omitempty"`  // for a watcher

	Error  string `json:"error,omitempty"` // the link then closes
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
