//go:build !linux

package main

import (
	"errors"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

func openLinks([]runfile.Link) (map[string]string, error) {
	return nil, errors.New("this needs Linux's network namespaces")
}
