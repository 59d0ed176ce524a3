package bucket

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/timefmt"
)

// Layout is a sink's path and file templates. Goroutines may share one.
type Layout struct {
	path, file template
	ending     string         // of the fixed name
	numbered   *regexp.Regexp // matches what may be some bucket's numbered file
	columns    []string
	shared     bool          // a directory can hold several buckets
	resolution time.Duration // the finest unit of time in a name; 0 if there is none
}

// widestTimes give the longest names: of months and weekdays, of numbers, and of an offset.
var widestTimes = []time.Time{
	time.Date(2026, time.September, 30, 23, 59, 59, 0, widestZone),
	time.Date(2026, time.December, 30, 23, 59, 59, 0, widestZone),
}

var widestZone = time.FixedZone("", 5*3600+30*60+30)

// ParseLayout checks the templates, either of which may be empty. Its errors are halt.Usage errors.
func ParseLayout(path, file string) (*Layout, error) {
	l := &Layout{}
	var err error
	if l.path, err = parseTemplate("path", path); err != nil {
		return nil, err
	}
	if l.file, err = parseTemplate("file", file); err != nil {
		return nil, err
	}
	if err := l.compileTimes(); err != nil {
		return nil, err
	}
	l.numberColumns()
	for _, t := range widestTimes {
		if err := l.checkLevels(t); err != nil {
			return nil, err
		}
	}
	l.ending, l.shared = l.file.ending(), l.sharesDirs()
	l.numbered = numberedNames(l.file, l.ending)
	return l, nil
}

// Columns lists the columns that the templates use, once each, in the order of record.Rows.Buckets.
func (l *Layout) Columns() []string { return l.columns }

// parts returns the parts of one kind, the path's before the file's.
func (l *Layout) parts(kind partKind) []*part {
	var parts []*part
	for _, t := range []template{l.path, l.file} {
		for i := range t {
			if t[i].kind == kind {
				parts = append(parts, &t[i])
			}
		}
	}
	return parts
}

func (l *Layout) compileTimes() error {
	var patterns []string
	for _, p := range l.parts(timePart) {
		patterns = append(patterns, p.text)
		var err error
		if p.pattern, err = timefmt.Compile(p.text); err != nil {
			return usage("%w", err).Try("write a Java pattern, such as {time:yyyy-MM-dd}")
		}
		if unit := max(p.pattern.Resolution(), time.Microsecond); l.resolution == 0 || unit < l.resolution {
			l.resolution = unit
		}
	}
	return checkTimePatterns(patterns)
}

func (l *Layout) numberColumns() {
	for _, p := range l.parts(columnPart) {
		if !slices.Contains(l.columns, p.text) {
			l.columns = append(l.columns, p.text)
		}
		p.column = slices.Index(l.columns, p.text)
	}
}

// checkLevels looks at one sample name. Values cannot change its verdict, as they are escaped.
func (l *Layout) checkLevels(t time.Time) error {
	sample := row{topic: "x", time: t, values: slices.Repeat([]string{"x"}, len(l.columns))}
	dirs, files := l.path.levels(sample), l.file.levels(sample)
	if len(dirs) > 1 && dirs[0].String() == "" {
		return usage("path starts with /, but it is relative to sink.url").Try("put the root in sink.url, and drop the first /")
	}
	if len(files) > 1 {
		return usage("file holds a /").Try("put the directories in path")
	}
	for _, dir := range dirs {
		if err := dir.check("path", maxLevel); err != nil {
			return err
		}
	}
	if len(files) == 1 {
		return files[0].check("file", maxFileName)
	}
	return nil
}

var betweenDots = regexp.MustCompile(`[^.]+|\.`)

// numberedNames matches every name that Numbered can give after a bucket's first.
func numberedNames(file template, ending string) *regexp.Regexp {
	var expr strings.Builder
	for i, p := range file {
		switch {
		case p.kind == literalPart && i == len(file)-1:
			expr.WriteString(regexp.QuoteMeta(strings.TrimSuffix(p.text, ending)))
		case p.kind == literalPart:
			expr.WriteString(regexp.QuoteMeta(p.text))
		case p.kind == timePart:
			expr.WriteString(betweenDots.ReplaceAllStringFunc(p.timeText(widestTimes[0]), anyLike))
		default:
			expr.WriteString(".+")
		}
	}
	return regexp.MustCompile("^" + expr.String() + `\.[1-9][0-9]*` + regexp.QuoteMeta(ending) + "$")
}

// anyLike widens part of one time's text to what any time, in any zone, may have there.
func anyLike(sample string) string {
	switch {
	case sample == ".":
		return `\.`
	case strings.Trim(sample, "0123456789") == "":
		return "[0-9]+"
	default:
		return "[^.]+"
	}
}

// bucket names the place of one row.
func (l *Layout) bucket(r row) Bucket {
	var dirs []string
	for _, dir := range l.path.levels(r) {
		dirs = append(dirs, dir.fit(maxLevel))
	}
	b := Bucket{Dir: strings.Join(dirs, "/"), Ending: l.ending}
	if len(l.file) == 0 {
		return b
	}
	name := slices.Concat(l.file.levels(r)...)
	// The first file of topic x.1 must not take the name of topic x's second.
	// With its values' dots escaped, a name has fewer dots than any numbered one.
	if b.File = name.fit(maxFileName); l.numbered.MatchString(b.File) {
		b.File = name.withoutValueDots().fit(maxFileName)
	}
	return b
}
