package client

import (
	"context"
	"net/http"
)

// List returns the sets that the client may intersect with, by name.
func (c *Client) List(ctx context.Context) ([]Set, error) {
	var list struct{ Sets []Set }
	err := c.call(ctx, http.MethodGet, c.server.JoinPath("v1", "sets"), http.Header{}, nil, &list)
	return list.Sets, err
}
