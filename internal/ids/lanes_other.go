//go:build !amd64 || purego

package ids

var kernels []kernel
