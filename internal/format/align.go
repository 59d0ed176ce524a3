package format

// Pair says where a column is in two lists of them, or is -1 where it is not.
type Pair struct{ Old, New int }

// Align lists the columns of a joined file, given those so far and those of the next
// piece. The longer list sets the order, so a piece that has them all keeps its own.
// Columns of one name are paired in turn.
func Align[C any](old, next []C, name func(C) string) []Pair {
	if len(old) > len(next) {
		pairs := Align(next, old, name)
		for i, p := range pairs {
			pairs[i] = Pair{Old: p.New, New: p.Old}
		}
		return pairs
	}
	pairs, unpaired := make([]Pair, 0, len(next)), make(map[string][]int, len(next))
	for i, column := range next {
		pairs = append(pairs, Pair{Old: -1, New: i})
		unpaired[name(column)] = append(unpaired[name(column)], i)
	}
	for i, column := range old {
		if places := unpaired[name(column)]; len(places) > 0 {
			pairs[places[0]].Old, unpaired[name(column)] = i, places[1:]
		} else {
			pairs = append(pairs, Pair{Old: i, New: -1})
		}
	}
	return pairs
}
