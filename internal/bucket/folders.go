package bucket

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Folder is a level of the path, as a table over the files sees it.
type Folder struct {
	Key    string // what always comes before its only "=", or ""
	Column string // the column whose value alone follows that, or ""
}

// unlikeTimes differ in all that a pattern can spell.
var unlikeTimes = [...]time.Time{
	time.Date(2001, time.January, 1, 1, 1, 1, 111_111_000, time.UTC),
	time.Date(2112, time.December, 22, 22, 22, 22, 222_222_000, widestZone),
}

// Folders returns the deepest directory that holds all of a topic's files, and the levels below it.
func (l *Layout) Folders(topic string) (root string, below []Folder) {
	values, others := make([]string, len(l.columns)), slices.Repeat([]string{"other"}, len(l.columns))
	for i := range values {
		values[i] = "\uFFFF" + strconv.Itoa(i) // no character, so that no template spells it
	}
	one, same := l.path.levels(row{topic, unlikeTimes[0], values}), l.path.levels(row{topic, unlikeTimes[1], others})
	otherTopic := l.path.levels(row{"x" + topic, unlikeTimes[1], others})
	var fixed []string
	for i, level := range one {
		if len(below) == 0 && level.String() == same[i].String() {
			fixed = append(fixed, level.fit(maxLevel))
			continue
		}
		var folder Folder
		key, value, paired := strings.Cut(level.String(), "=")
		if paired && !strings.Contains(value, "=") && strings.HasPrefix(otherTopic[i].String(), key+"=") {
			folder.Key = key
			if n := slices.Index(values, value); n >= 0 {
				folder.Column = l.columns[n]
			}
		}
		below = append(below, folder)
	}
	return strings.Join(fixed, "/"), below
}
