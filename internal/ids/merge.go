package ids

// Merge appends to dst the ids that are in base or add and not in remove. All
// are sorted and distinct. It copies base in runs, so a few changes cost little
// more than a copy.
func Merge(dst, base, add, remove []ID) []ID {
	for len(add) > 0 || len(remove) > 0 {
		adding := len(remove) == 0 || len(add) > 0 && less(&add[0], &remove[0])
		var id ID
		if adding {
			id = add[0]
		} else {
			id, remove = remove[0], remove[1:]
		}
		before := Gallop(len(base), 0, func(i int) bool { return !less(&base[i], &id) })
		dst = append(dst, base[:before]...)
		base = skip(base[before:], id)
		add = skip(add, id)
		if adding {
			dst = append(dst, id)
		}
	}
	return append(dst, base...)
}

func skip(list []ID, id ID) []ID {
	if len(list) > 0 && list[0] == id {
		return list[1:]
	}
	return list
}
