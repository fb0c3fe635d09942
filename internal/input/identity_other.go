//go:build !unix

package input

import (
	"io/fs"
	"os"
)

func identityOf(fs.FileInfo) []byte { return nil }

// copyOwner does nothing where a new file takes its rights from its directory.
func copyOwner(*os.File, os.FileInfo) {}
