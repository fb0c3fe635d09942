package external

import (
	"bufio"
	"encoding/hex"
	"errors"
	"os"
)

// A KeyFile is a file of one side's keys, each on a line in hexadecimal.
type KeyFile struct {
	Path  string
	Count int
	Bytes int64 // It is the size of the keys themselves.
}

// WriteKeys makes a KeyFile at the path.
func WriteKeys(path string, keys [][]byte) (KeyFile, error) {
	file, err := os.Create(path)
	if err != nil {
		return KeyFile{}, err
	}
	written := KeyFile{Path: path, Count: len(keys)}
	out := bufio.NewWriter(file)
	for _, key := range keys {
		line := hex.AppendEncode(out.AvailableBuffer(), key)
		_, _ = out.Write(append(line, '\n')) // Flush repeats any error.
		written.Bytes += int64(len(key))
	}
	return written, errors.Join(out.Flush(), file.Close())
}
