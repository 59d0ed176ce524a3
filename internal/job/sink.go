package job

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/record"
)

const tableFix = `write a name such as orders, or in quotes "raw_{topic}"`

const templateFix = "write a template such as \"" + defaultPath + "\""

// codecEndings are how Hadoop's readers tell that a file of lines is compressed.
var codecEndings = map[Compression]string{Gzip: ".gz", Zstd: ".zst"}

// timeLetters matches a time pattern, which is no likely name for a field.
var timeLetters = regexp.MustCompile(`(?i:yyyy)|^(?:MM|dd|HH|mm)$`)

// placeholder is a column's name, and the template that uses it.
type placeholder struct {
	name string
	at   value
}

func cleanFile(template string) (string, error) { return strings.TrimSpace(template), nil }

func cleanPath(template string) (string, error) {
	return strings.TrimRight(strings.TrimSpace(template), "/"), nil
}

// finish checks the sink's keys against each other, and returns the columns that its templates use.
func (s *Sink) finish(given settings) ([]placeholder, error) {
	if s.Kind == Handler {
		return nil, nil
	}
	if s.URL == nil {
		return nil, given["sink"].or(given[""]).errorf("sink.url is missing").Try("add `url:` under sink, and %s", sinkFix)
	}
	if err := s.chooseKind(given); err != nil {
		return nil, err
	}
	if err := cmp.Or(s.finishS3(given), s.checkKerberos(given)); err != nil {
		return nil, err
	}
	if s.Format == Parquet {
		s.Compression = cmp.Or(s.Compression, Snappy)
	}
	s.Compression = cmp.Or(s.Compression, Uncompressed)
	switch {
	case s.Compression == Snappy && s.Format != Parquet:
		return nil, given["sink.compression"].errorf("snappy is only for Parquet, and sink.format is %s", s.Format).Try("use zstd or gzip")
	case s.EscapeFormulas && s.Format != CSVFile && s.Format != TSVFile:
		return nil, given["sink.formulas"].errorf("sink.formulas is only for CSV and TSV, and sink.format is %s", s.Format).Try("remove it")
	}
	dirs, err := bucket.ParseLayout(s.Path, "")
	if err != nil {
		return nil, given["sink.path"].wrap(err, templateFix)
	}
	layout, err := bucket.ParseLayout(s.Path, s.File)
	if err != nil {
		return nil, given["sink.file"].wrap(err, templateFix)
	}
	if s.Kind == Iceberg {
		if err := s.finishIceberg(given); err != nil {
			return nil, err
		}
	}
	var used []placeholder
	for _, name := range layout.Columns() {
		at := given["sink.file"]
		if slices.Contains(dirs.Columns(), name) {
			at = given["sink.path"]
		}
		used = append(used, placeholder{name, at})
	}
	return used, cmp.Or(s.checkEnding(given["sink.file"]), s.checkSeals(given, layout))
}

// chooseKind refuses the keys of other kinds of sink, and takes away their defaults.
func (s *Sink) chooseKind(given settings) error {
	kind, foreign := "files", []string{"table", "key"}
	switch s.URL.Scheme {
	case "sqlite", "mysql", "postgres":
		kind, foreign = "a SQL table", []string{"format", "compression", "formulas", "path", "file", "max_file_size"}
		s.Kind, s.Format, s.Path, s.Table = Tables, "", "", cmp.Or(s.Table, TopicPlaceholder)
	case "stdout":
		kind, foreign = "standard output", append(foreign, "compression", "path", "file", "max_file_size")
		s.Kind, s.Path = Console, ""
	}
	if s.Kind == Iceberg {
		kind, foreign = "an Iceberg table", []string{"key", "formulas", "file", "publish", "on_seal"}
		if v := given["sink.format"]; v.given() && s.Format != Parquet {
			return v.errorf("an Iceberg table's files are Parquet").Try("remove sink.format")
		}
		s.Format = Parquet
	} else {
		foreign = append(foreign, catalogKeys...)
	}
	for _, key := range foreign {
		if v := given["sink."+key]; v.given() {
			return v.errorf("sink.%s has no use when rows go to %s", key, kind).Try("remove it, or change sink.url")
		}
	}
	if s.Format == Grid && s.Kind != Console || s.Format == Parquet && s.Kind == Console {
		return given["sink.format"].errorf("sink.format cannot be %s when rows go to %s", s.Format, kind).Try("use jsonl, csv or tsv")
	}
	return nil
}

func parseTable(name string) (string, error) {
	name = strings.TrimSpace(name)
	if name == "" || strings.ContainsAny(strings.ReplaceAll(name, TopicPlaceholder, ""), "{}") || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf("%s is not a table's name", quote(name))
	}
	return name, nil
}

// shareLedger puts the ledger in a SQL sink's database, so that rows and offsets share a transaction.
func (j *Job) shareLedger(given settings) error {
	if j.Sink.Kind != Tables {
		return nil
	}
	if s, l := j.Sink.URL, j.Ledger; given["ledger"].given() && (s.Scheme != l.Scheme || s.Host != l.Host || s.Path != l.Path) {
		return given["ledger"].errorf("the ledger must be in the sink's database, so that rows and offsets commit together").Try("remove the ledger's setting")
	}
	j.Ledger = j.Sink.URL
	return nil
}

// checkEnding refuses a fixed name that would have readers open the file as something else.
func (s *Sink) checkEnding(file value) error {
	if s.File == "" {
		return nil
	}
	ending, wanted := path.Ext(s.File), codecEndings[s.Compression]
	if s.Format == Parquet {
		wanted = "" // its codec is inside the file
	}
	switch {
	case wanted != "" && ending != wanted:
		return file.errorf("sink.file must end in %s with %s, since readers choose the codec by the ending", wanted, s.Compression).Try("add %s to it", wanted)
	case wanted == "" && slices.Contains([]string{".gz", ".zst"}, ending):
		return file.errorf("sink.file ends in %s, but the file is not compressed as a whole that way", ending).
			Try("drop the %s, or set sink.compression to match with a sink.format other than parquet", ending)
	case s.Format != Parquet && ending == ".parquet":
		return file.errorf("sink.file ends in .parquet, but sink.format is %s", s.Format).Try("set `format: parquet` under sink, or change the ending")
	}
	return nil
}

// checkPlaceholder makes sure that every row of this format has a value for p.
func (t Topic) checkPlaceholder(p placeholder, given settings) error {
	f, name, at, names := t.Format, p.name, p.at, t.placeholders()
	switch {
	case slices.Contains(names, name):
		return nil
	case maySecret.MatchString(name):
		return at.errorf("%s cannot be %s", at.name, quote(name)).Try(templateFix)
	case name == MetaHeaders.Column() || slices.ContainsFunc(f.Columns, func(c Column) bool { return c.Name == name }):
		return at.errorf("%s uses {%s}, which is not a single value", at.name, name).Try("declare a column for the part you want, with `from`, and use that")
	case timeLetters.MatchString(name):
		return at.errorf("%s uses {%s}, which looks like a time pattern but names a column", at.name, name).Try("write {time:%s}", name)
	case slices.ContainsFunc(names, func(other string) bool { return norm.NFC.String(other) == norm.NFC.String(name) }):
		return at.errorf("%s uses {%s}, whose accents are stored differently from the column's", at.name, name).Try("copy the column's name into it")
	case f.Open():
		_, err := SplitPath(name)
		return at.wrap(err, pathFix)
	}
	return at.errorf("%s uses {%s}, which is not a column in %s: the nearest is {%s}", at.name, name, given["format"].name, record.Nearest(name, append(names, "topic"))).
		Try("use a column's exact name, or declare it under format.columns")
}

// placeholders lists the names that a template can use, besides paths into a record whose columns are not all declared.
func (t Topic) placeholders() []string {
	f := t.Format
	var names []string
	for _, d := range t.Derive {
		names = append(names, d.Name)
	}
	for _, c := range f.Columns {
		if !c.Type.Kind.Nested() {
			names = append(names, c.Name)
		}
	}
	if f.Value.Scalar() {
		names = append(names, ValueColumn)
	}
	if t.HasOperation() {
		names = append(names, OperationColumn)
	}
	for _, m := range []Metadata{MetaTopic, MetaPartition, MetaOffset, MetaTimestamp, MetaKey} {
		names = append(names, m.Column())
	}
	return names
}
