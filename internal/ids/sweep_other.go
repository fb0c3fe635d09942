//go:build !amd64 || purego

package ids

// sweep offers each id in the gap of a group to the gap of its own, which one of its bytes names.
// It reports whether any was taken. If there are places, they move with the ids.
func sweep(list []ID, places []uint32, gap *gaps, group int, which uint) (moved bool) {
	for i, end := gap.next[group], gap.end[group]; i < end; i++ {
		id := &list[i]
		home := id[which%Size]
		to := gap.next[home]
		if to >= gap.end[home] {
			continue
		}
		gap.next[home] = to + 1
		moved = true
		*id, list[to] = list[to], *id
		if places != nil {
			places[i], places[to] = places[to], places[i]
		}
	}
	return moved
}
