//go:build !purego

package records

// markLineFeeds needs only SSE2, which every amd64 processor has.
//
//go:noescape
func markLineFeeds(marks *uint64, text *byte, blocks int) (plain bool)
