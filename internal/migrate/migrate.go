// Package migrate turns other tools' settings into a job file, and accounts for each one that it leaves.
package migrate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weir/weir/internal/decode"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

const filesFix = "give a file of topics with its consumer's properties, a Kafka Connect sink with or without its worker's properties, or a Druid supervisor spec"

// Flags say what the old files do not, and take the place of what they do. Each may be empty.
type Flags struct {
	Brokers                      []string
	Properties, Sink, Zone, Name string
}

// Result is a job file. Its comments repeat the other fields.
type Result struct {
	From      string     `json:"from"`
	Job       string     `json:"job"`
	Left      []Left     `json:"not_carried"`
	Notes     []string   `json:"notes"`
	Variables []Variable `json:"variables"`
}

// Left is a setting that was not carried over. Its value may be a secret, and is not kept.
type Left struct {
	File    string `json:"file"`
	Setting string `json:"setting"`
	Reason  string `json:"reason"`
}

// Variable stands in the job file for a secret.
type Variable struct {
	Name  string `json:"name"`
	Holds string `json:"holds"`
}

// migration is a Result in the making.
type migration struct {
	Result
	flags   Flags
	job     *entry
	reasons []reason // for settings that no code looked at
}

// reason says why the settings whose names match are left.
type reason struct {
	names *regexp.Regexp
	text  string
}

func because(names, text string) reason {
	return reason{regexp.MustCompile(`(?:^|\.)(?:` + names + `)(?:$|[.\[])`), text}
}

// Files reads an old tool's files, in any order. It connects to nothing, and its errors are halt.Usage errors.
func Files(paths []string, flags Flags) (*Result, error) {
	files := make([]*setting, len(paths))
	for i, path := range paths {
		var err error
		if files[i], err = readFile(path); err != nil {
			return nil, err
		}
	}
	return convert(files, flags)
}

func convert(files []*setting, flags Flags) (*Result, error) {
	if !utf8.ValidString(fmt.Sprint(flags)) { // YAML would read its bytes as other characters
		return nil, halt.Errorf(halt.Usage, "a flag is not UTF-8 text, which a job file must be")
	}
	m := &migration{flags: flags, job: newJob()}
	var err error
	switch connector := slices.IndexFunc(files, func(f *setting) bool { return connectorIn(f) != nil }); {
	case connector >= 0 && len(files) <= 2:
		var worker *setting
		if len(files) == 2 {
			worker = files[1-connector]
		}
		err = m.fromConnect(files[connector], worker)
	case len(files) == 1 && specIn(files[0]) != nil:
		err = m.fromDruid(files[0])
	case len(files) == 2 && consumerKeys(files[0]) > consumerKeys(files[1]):
		err = m.fromPair(files[1], files[0])
	case len(files) == 2 && consumerKeys(files[0]) < consumerKeys(files[1]):
		err = m.fromPair(files[0], files[1])
	default:
		err = halt.Errorf(halt.Usage, "these are not the files of one job that Weir can migrate").Try(filesFix)
	}
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		file.walk(m.account)
	}
	m.Job = m.text()
	return &m.Result, m.check()
}

// account lists a setting unless it was carried over.
func (m *migration) account(s *setting) {
	if s.carried {
		return
	}
	name, why := s.name(), s.reason
	for _, r := range m.reasons {
		if why == "" && r.names.MatchString(name) {
			why = r.text
		}
	}
	if why == "" && s.parent.parent == nil && strings.Trim(s.value, "=") == "" && !strings.Contains(name, ".") {
		name, why = "(not shown)", "A line gives no value, so it may be a piece of a secret from the line before it."
	}
	m.Left = append(m.Left, Left{s.file(), name, cmp.Or(why, "Weir has no such setting.")})
}

func (m *migration) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(m.Notes, text) {
		m.Notes = append(m.Notes, text)
	}
}

var placeInJob = regexp.MustCompile(`\bmigrated:\d+: `)

// check loads the job as a run would, with a stand-in for each secret.
func (m *migration) check() error {
	j, err := job.ParseWith("migrated", []byte(m.Job), func(name string) (string, bool) {
		return "secret", slices.ContainsFunc(m.Variables, func(v Variable) bool { return v.Name == name })
	})
	if err == nil && (j.Default.Filter != nil || len(j.Default.Derive) > 0) {
		_, err = decode.New(j.Default, nil, time.Now)
	}
	if err != nil {
		return halt.Errorf(halt.Usage, "the job would not load: %s", placeInJob.ReplaceAllString(err.Error(), "")).
			Try("correct the flag, or in a copy of the old file the setting, that this comes from")
	}
	return nil
}

// refuse stops at a setting without which no job would be right.
func refuse(s *setting, format string, args ...any) *halt.Error {
	return halt.Errorf(halt.Usage, "%s: %s", s.file(), strings.TrimSpace(s.name()+" "+fmt.Sprintf(format, args...)))
}
