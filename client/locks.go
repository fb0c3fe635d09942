package client

import (
	"context"
	"net/http"
	"time"
)

// A LockStatus is what a server knows of a lock, which is not who holds it.
type LockStatus struct {
	Name string `json:"name"`
	// Origin is a random name that tells this lock from those of the same name on other
	// servers. Every replica of a cluster gives the same.
	Origin string `json:"origin"`
	// Epoch rises with every reset of the lock.
	Epoch uint64 `json:"epoch"`
	// State is "open", or else "resetting" or "restarting", during which no one enters.
	State string `json:"state"`
	// Members are in order of joining.
	Members []LockMember `json:"members"`
}

// A LockMember is one membership of a lock.
type LockMember struct {
	// Label is what the member calls itself.
	Label  string    `json:"label"`
	Joined time.Time `json:"joined"`
	// Connected says whether the member has a link to the server. One without stays until its lease ends.
	Connected bool `json:"connected"`
}

// DescribeLock returns a lock's status, or ErrNotFound if no one has ever joined it.
func (c *Client) DescribeLock(ctx context.Context, name string) (LockStatus, error) {
	var status LockStatus
	to, err := c.urlOf("lock", name)
	if err != nil {
		return status, err
	}
	err = c.call(ctx, http.MethodGet, to, http.Header{}, nil, &status)
	return status, err
}

// RevokeLock ends every membership of a lock, so that no one waits for a dead member's lease.
// Waiters join again by themselves, and fences go on rising.
//
// It breaks the promise of one holder at a time. A holder gets no time in which to stop, and one
// that is cut off goes on until its lease runs out. Only a resource that checks the fence is safe.
func (c *Client) RevokeLock(ctx context.Context, name string) error {
	to, err := c.urlOf("lock", name)
	if err != nil {
		return err
	}
	return c.call(ctx, http.MethodDelete, to, http.Header{}, nil, nil)
}
