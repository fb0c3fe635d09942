//go:build !amd64 || purego

package ids

func hashInLanes([]ID, [][]byte) bool { return false }
