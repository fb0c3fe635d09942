//go:build !unix

package shaper

import "time"

func sleepUntil(due time.Time) { time.Sleep(time.Until(due)) }
