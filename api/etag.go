package api

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"
)

func etag(tag string) string { return `"` + tag + `"` }

// checkPreconditions applies If-Match and If-None-Match, as RFC 9110 says in section 13.2.2.
// A set that cannot be read exists and has no tag.
func checkPreconditions(c echo.Context, exists bool, tag string) error {
	r := c.Request()
	name := c.Param("name")
	ifMatch := r.Header.Values("If-Match")
	if ifMatch != nil && (!exists || !listsTag(ifMatch, tag)) {
		return problem(http.StatusPreconditionFailed, "the set %q is not the version that If-Match names", name)
	}
	if !exists || !listsTag(r.Header.Values("If-None-Match"), tag) {
		return nil
	}
	if r.Method == http.MethodGet {
		c.Response().Header().Set("ETag", etag(tag))
		return problem(http.StatusNotModified, "not modified")
	}
	return problem(http.StatusPreconditionFailed, "the set %q exists in a version that If-None-Match names", name)
}

// listsTag reports whether a header names the tag or *. It also accepts a tag that is weak or
// bare, because a proxy that compresses makes tags weak, and a shell eats their quotes.
func listsTag(header []string, tag string) bool {
	for _, given := range headerItems(header) {
		bare := strings.Trim(strings.TrimPrefix(given, "W/"), `"`)
		if given == "*" || tag != "" && bare == tag {
			return true
		}
	}
	return false
}
