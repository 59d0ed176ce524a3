// Package property reads Kafka client properties as typed values, and reports those that nothing read.
// No error of its own shows a value, since a slip can put a secret under any name.
package property

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/bounded"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

const maxFileBytes = 16 << 20

// Reader hands out properties. After a mistake it goes on with defaults, and Err returns the first.
type Reader struct {
	all  job.Properties
	read map[string]bool
	err  error
}

// NewReader returns a reader of all.
func NewReader(all job.Properties) *Reader { return &Reader{all: all, read: map[string]bool{}} }

// Err returns the first mistake.
func (r *Reader) Err() error { return r.err }

// Setting is one property. Its Value is empty if it was not given.
type Setting struct {
	job.Property
	Name   string
	Given  bool // even with no value
	reader *Reader
}

// Get returns the first of the named properties that has a value. The names are Java's, then librdkafka's.
func (r *Reader) Get(names ...string) Setting {
	found := Setting{Name: names[0], reader: r}
	for _, name := range names {
		p, ok := r.all[name]
		if !ok {
			continue
		}
		r.read[name] = true
		if found.Value == "" {
			found = Setting{Property: p, Name: name, Given: true, reader: r}
		} else if p.Value != "" && !strings.EqualFold(p.Value, found.Value) {
			found.Fail("keep one of them", "and %s mean the same, but differ", name)
		}
	}
	return found
}

// Set reports whether the setting has a value.
func (s Setting) Set() bool { return s.Value != "" }

// Fail records a mistake. The cause follows the setting's name.
func (s Setting) Fail(fix, cause string, args ...any) {
	if s.reader.err != nil {
		return
	}
	where := s.Where
	if where == "" {
		where = "the Kafka properties"
	}
	s.reader.err = halt.Errorf(halt.Usage, "%s: %s "+cause, append([]any{where, s.Name}, args...)...).Try("%s", fix)
}

// OneOf returns the choice that the value spells in any letter case. The first is the default.
func (s Setting) OneOf(choices ...string) string {
	i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, s.Value) })
	if i < 0 && s.Set() {
		s.Fail("write one of these, with no quotes or comment after it: "+strings.Join(choices, ", "),
			"is not one of its choices; the nearest is %s", record.Nearest(s.Value, choices))
	}
	return choices[max(i, 0)]
}

// Bool returns true or false.
func (s Setting) Bool(otherwise bool) bool {
	if !s.Set() {
		return otherwise
	}
	return s.OneOf("true", "false") == "true"
}

// Int returns a whole number that is not below least.
func (s Setting) Int(otherwise, least int64) int64 {
	n, err := strconv.ParseInt(s.Value, 10, 64)
	if err == nil && n >= least {
		return n
	}
	if s.Set() {
		s.Fail("write digits alone, with no unit, quotes or comment", "is not a whole number of %d or more", least)
	}
	return otherwise
}

// Millis returns a duration, given in milliseconds, that is not below least. Over a year counts as a year.
func (s Setting) Millis(otherwise, least time.Duration) time.Duration {
	const year = 365 * 24 * time.Hour
	return time.Duration(min(s.Int(otherwise.Milliseconds(), least.Milliseconds()), year.Milliseconds())) * time.Millisecond
}

// List returns the words between commas or spaces.
func (s Setting) List() []string { return strings.Fields(strings.ReplaceAll(s.Value, ",", " ")) }

// Locate returns the whole path of a file that the setting names.
func (s Setting) Locate(name string) string {
	path, err := s.Path(name)
	if err != nil || strings.Contains(name, "-----BEGIN") {
		s.Fail("write a file's path", "does not name a file")
	}
	return path
}

// File returns the contents of the file at a path from Locate.
func (s Setting) File(path string) []byte {
	data, err := ReadFile(path)
	if err != nil {
		s.Fail("correct the path; a relative one starts at the folder of the file that holds it", "names a file that cannot be read: %v", err)
	}
	return data
}

// ReadFile stops at a limit, since a path may name a data file or an endless pipe.
func ReadFile(path string) ([]byte, error) {
	data, err := bounded.ReadFile(path, maxFileBytes)
	if len(data) > maxFileBytes {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("it is larger than 16 MB")}
	}
	return data, err
}
