//go:build !unix && !windows

package input

import "errors"

func stampOf(string) (stamp, error) { return stamp{}, errors.ErrUnsupported }
