//go:build !(amd64 || arm64 || (wasm && kernels)) || purego

package ids

import "github.com/zeebo/blake3"

var kernels []kernel

func sumEach(dst []sum, texts [][]byte) {
	for i, text := range texts {
		dst[i] = blake3.Sum256(text)
	}
}
