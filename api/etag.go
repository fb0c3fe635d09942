package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

func etag(tag string) string { return `"` + tag + `"` }

// checkPreconditions follows RFC 9110, section 13.2.2. A set that cannot be read
// exists and has no tag.
func checkPreconditions(c echo.Context, exists bool, tag string) error {
	header := c.Request().Header
	// A proxy that compresses makes tags weak, and a shell eats their quotes.
	matches := func(name string) bool {
		return exists && slices.ContainsFunc(listed(header.Values(name)...), func(given string) bool {
			return given == "*" || tag != "" && strings.Trim(strings.TrimPrefix(given, "W/"), `"`) == tag
		})
	}
	switch name := c.Param("name"); {
	case header.Values("If-Match") != nil && !matches("If-Match"):
		return problem(http.StatusPreconditionFailed, "the set %q is not the version that If-Match names", name)
	case !matches("If-None-Match"):
		return nil
	case c.Request().Method == http.MethodGet:
		c.Response().Header().Set("ETag", etag(tag))
		return problem(http.StatusNotModified, "not modified")
	default:
		return problem(http.StatusPreconditionFailed, "the set %q exists in a version that If-None-Match names", name)
	}
}
