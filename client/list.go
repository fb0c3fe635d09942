package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
)

// List returns the sets that the client may intersect with, by name. It asks for as many pages
// as the server makes of them.
func (c *Client) List(ctx context.Context) ([]Set, error) {
	var all []Set
	target := c.server.JoinPath("v1", "sets")
	after := ""
	for {
		var page struct {
			Sets []Set
			Next string
		}
		if err := c.call(ctx, http.MethodGet, target, http.Header{}, nil, &page); err != nil {
			return nil, err
		}
		all = append(all, page.Sets...)
		if page.Next == "" {
			return all, nil
		}
		if page.Next <= after {
			return nil, fmt.Errorf("the server's list of sets does not get past %q; a proxy may be ignoring the query", after)
		}
		after = page.Next
		target.RawQuery = url.Values{"after": {after}}.Encode()
	}
}
