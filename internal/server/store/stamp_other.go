//go:build !unix

package store

import "os"

// stampOf uses the time of the last change to the file's contents.
func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{} // Opening the file reports why.
	}
	return stamp{size: info.Size(), changed: info.ModTime().UnixNano()}
}
