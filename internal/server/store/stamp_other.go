//go:build !unix

package store

import "os"

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{} // opening the file reports why
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}
