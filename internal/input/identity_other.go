//go:build !unix

package input

import "io/fs"

func identityOf(fs.FileInfo) []byte { return nil }
