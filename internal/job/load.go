package job

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/weir/weir/internal/bounded"
)

// MaxNameBytes is the length of a job's longest name.
const MaxNameBytes = 200

const (
	defaultPath   = "{topic}/dt={time:yyyy-MM-dd}/hour={time:HH}"
	defaultEvery  = time.Minute
	defaultBytes  = 256 << 20
	defaultLedger = "weir.db"

	nameFix = "give the job a short name on one line, with `name:` or --name"
)

// Load reads and checks a job file. Its errors are halt.Usage errors that start with the file and line.
func Load(path string) (*Job, error) {
	data, err := Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Read returns a job file's text, for Parse.
func Read(path string) ([]byte, error) {
	data, err := bounded.ReadFile(path, maxFileBytes)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, usage("cannot read the job file %s: %w", quote(path), err).Try("name a job file, or use -b BROKERS -t TOPIC --sink URL")
	}
	return data, nil
}

// Parse is Load for the text that a file at path would hold.
func Parse(path string, data []byte) (*Job, error) { return ParseWith(path, data, os.LookupEnv) }

// ParseWith is Parse with other variables than the environment's.
func ParseWith(path string, data []byte, lookUp func(name string) (string, bool)) (*Job, error) {
	root, err := parseYAML(path, data, lookUp)
	if err != nil {
		return nil, err
	}
	return build(root, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), filepath.Dir(path))
}

// Flags stand for a job file on the command line. Name, Ledger and Properties may be empty.
type Flags struct {
	Brokers, Topics    []string
	Sink, Ledger, Name string
	Properties         string // a file's path
}

// FromFlags returns the job that flags describe, with the checks and defaults
// of a file. It is named after its topics, whatever their order.
func FromFlags(f Flags) (*Job, error) {
	brokers := flag("--brokers", "brokers", strings.Join(f.Brokers, ","))
	topics := flag("--topic", "topics", strings.Join(f.Topics, ","))
	sink := flag("--sink", "url", f.Sink)
	properties := flag("--properties", "properties", f.Properties)
	for _, required := range []value{properties.or(brokers), topics, sink} { // the properties may name the brokers
		if !required.given() {
			return nil, usage("%s is needed when there is no job file", required.where).Try("give -b BROKERS -t TOPIC --sink URL, or name a job file")
		}
	}
	names, err := setOf(text(CleanTopic, topicFix))(value{shape: scalar, where: topics.where, name: "source.topics", text: topics.text})
	if err != nil {
		return nil, err
	}
	root := section("", section("source", brokers, topics, properties), section("sink", sink), flag("--ledger", "ledger", f.Ledger), flag("--name", "name", f.Name))
	return build(root, nameAfter(names), ".")
}

func flag(flag, key, text string) value {
	if text == "" {
		return value{where: flag}
	}
	return value{shape: scalar, where: flag, key: key, text: text}
}

func section(key string, values ...value) value {
	values = slices.DeleteFunc(values, func(v value) bool { return !v.given() })
	return value{shape: mapping, where: "command line", key: key, items: values}
}

// nameAfter joins topics with a character that none can hold, so other topics give another name.
func nameAfter(topics []string) string {
	name := strings.Join(slices.Sorted(slices.Values(topics)), "+")
	if len(name) <= MaxNameBytes {
		return name
	}
	hash := fmt.Sprintf("~%.8x", sha256.Sum256([]byte(name)))
	return name[:MaxNameBytes-len(hash)] + hash
}

func parseName(name string) (string, error) {
	switch name = strings.TrimSpace(name); {
	case name == "":
		return "", errors.New("it is empty")
	case len(name) > MaxNameBytes:
		return "", fmt.Errorf("it is longer than %d bytes", MaxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return "", errors.New("it holds a control character or invalid UTF-8")
	}
	return name, nil
}

// build reads every key, fills in the defaults, then checks the keys against each other.
func build(root value, defaultName, dir string) (*Job, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, root.errorf("cannot find the working directory: %v", err).Try("run from a directory that exists")
	}
	j := &Job{
		Default: newTopic(Time{Zone: time.UTC, Lateness: defaultLateness}),
		Sink:    Sink{Format: JSONLines, Path: defaultPath, MaxFileSize: defaultMaxFileSize},
		Commit:  Commit{Every: defaultEvery, Bytes: defaultBytes},
		Ledger:  localURL("sqlite", dir, defaultLedger),
	}
	given, err := jobKeys(j, dir).read(root)
	if err != nil {
		return nil, err
	}
	if err := j.Source.finish(given, j.Default.Time.Zone); err != nil {
		return nil, err
	}
	if err := j.finishProgram(given); err != nil {
		return nil, err
	}
	columns, err := j.Sink.finish(given)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(j.shareLedger(given), j.Dedupe.check(given), j.Aggregate.finish(given, j.Sink)); err != nil {
		return nil, err
	}
	if j.Aggregate.Window != "" {
		if err := j.Aggregate.checkResultNames(given, j.Sink, columns); err != nil {
			return nil, err
		}
		columns = nil
	}
	if err := j.finishTopics(given, columns, dir); err != nil {
		return nil, err
	}
	if err := j.checkSharedTable(given); err != nil {
		return nil, err
	}
	j.logIn()
	if j.Name == "" {
		if j.Name, err = parseName(defaultName); err != nil {
			return nil, root.errorf("the job cannot be named after its file: %v", err).Try(nameFix)
		}
	}
	return j, nil
}
