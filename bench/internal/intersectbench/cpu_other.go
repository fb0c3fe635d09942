//go:build !unix

package intersectbench

import "time"

// cpuTime is not measured here, and reports show zero as unknown.
func cpuTime() time.Duration { return 0 }
