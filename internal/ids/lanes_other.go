//go:build !(amd64 || arm64) || purego

package ids

var kernels []kernel
