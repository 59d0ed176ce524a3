package job

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/weir/weir/internal/halt"
)

// message returns all that a user sees of err, which must be a usage error with a fix.
func message(t *testing.T, err error) string {
	t.Helper()
	h, ok := errors.AsType[*halt.Error](err)
	if !ok || h.Kind != halt.Usage || h.Next == "" {
		t.Fatalf("got %v, want a usage error with a fix", err)
	}
	return err.Error() + "\nTry: " + h.Next
}

// These put keys on line 3 and below.
func inSource(keys string) string { return sinkLine + "source:\n  " + keys + "\n  brokers: b" }
func inSink(keys string) string   { return sourceLine + "sink:\n  " + keys + "\n  url: o" }
func sinkAt(url string) string    { return sourceLine + "sink:\n  url: " + url }

var badJobs = []struct {
	text string
	line int
	want string
}{
	{"# nothing\n", 1, "is empty"},
	{"- a", 1, "must hold keys"},
	{sinkLine, 1, "source.brokers is missing"},
	{sourceLine + "sink:", 2, "sink.url is missing"},
	{sourceLine + "sink: /data", 2, "compression, file, format, formulas, kerberos, key"},
	{inSink("publish: sealed\n  path: all"), 3, "neither sink.path nor sink.file holds a time"},
	{inSink("on_seal: ./add.sh orders"), 3, "without a shell"},
	{inSink("on_seal: []"), 3, "is not a command"},
	{inSink("on_seal: [a, [b]]"), 3, "must be plain text"},
	{sinkAt("stdout\n  on_seal: [a]"), 4, "only for plain files"},
	{inSource("start: latest"), 2, "names no topics"},
	{inSource("topic: t"), 3, `unknown key "topic" in source: the nearest is topics`},
	{minimal + "Commit: {}", 3, "the nearest is commit"},
	{minimal + "dedupe: {key: id}", 3, "dedupe.within is missing"},
	{minimal + "dedupe: {key: di, within: 1h}\nformat: {columns: {id: long}}", 3, "the nearest is id"},
	{minimal + "aggregate: {window: 5, measures: {n: count()}}", 3, "write a length such as 1m"},
	{minimal + "aggregate: {window: all, measures: {n: count()}}", 3, "cannot be written to files"},
	{minimal + "aggregate: {window: 1m, measures: {n: summ(x)}}", 3, "the nearest is sum"},
	{minimal + "aggregate: {window: 1m, measures: {n: sum(a * b)}}", 3, "make a column under derive"},
	{minimal + "aggregate: {window: 1m, measures: {n: collect_list(x)}}", 3, "only for window: batch"},
	{minimal + "aggregate: {window: 1m, by: [a.n], measures: {N: count(*)}}", 3, "two columns named"},
	{sinkAt("sqlite:a.db\nledger: sqlite:b.db"), 4, "must be in the sink's database"},
	{sinkAt("sqlite:a.db\n  format: csv"), 4, "no use when rows go to a SQL table"},
	{sinkAt("sqlite:a.db\n  key: _key"), 4, "add key to format.metadata"},
	{inSink("key: id"), 3, "no use when rows go to files"},
	{minimal + "zone: UTC", 3, "it belongs under time"},
	{inSink("ledger: x"), 3, "it belongs at the top level"},
	{minimal + sinkLine, 3, "given twice, first at j.yaml:2"},
	{minimal + "name:", 3, "has no value"},
	{minimal + "name: [a]", 3, "takes a single value"},
	{minimal + "name: ${WEIR_UNSET}", 3, "WEIR_UNSET is not set"},
	{minimal + "name: ${A:-b}", 3, "write ${NAME}"},
	{minimal + "name: *a", 3, "no anchor"},
	{minimal + "name: !env A", 3, "tags"},
	{minimal + "name: \"a", 3, "invalid YAML"},
	{minimal + "name: caf\xe9", 3, "UTF-8"},
	{minimal + "name: “a”", 3, "curly quote"},
	{minimal + "name:\u00a0a", 3, "no-break"},
	{minimal + "time:\n\u00a0\u00a0zone: UTC", 4, "no-break"},
	{minimal + "time:\n\tzone: UTC", 4, "tab"},
	{"```yaml\n" + minimal + "```", 1, "code fence"},
	{minimal + "---\nname: b", 4, "second YAML document"},
	{"# a\r\n\r\nname: |\r\n  a\r\n\r\ncommit:\r\n  evry: 1s\r\n", 7, "the nearest is every"},

	{inSource("topics: a b"), 3, "not a topic's name"},
	{inSource("topics: t\n  pattern: t"), 4, "both topics and pattern"},
	{inSource("topics: t\n  exclude: t"), 4, "needs source.pattern"},
	{inSource("pattern: a)|(b"), 3, "unexpected )"},
	{inSource("pattern: orders-*"), 3, "write orders-.*"},
	{inSource("pattern: .*\n  exclude: a,b"), 4, `no topic's name can hold "a,b"`},
	{inSource("max_rate: 0"), 3, "above 0"},
	{inSource("on_data_loss: skp"), 3, "the nearest is skip"},
	{inSource("topics: t\n  start: soon"), 4, "not a position"},
	{inSource("topics: t\n  start: {x: {0: 1}}"), 4, "does not read"},
	{"source:\n  brokers:\n  - a\n  - b:99999", 4, "from 1 to 65535"},
	{"source:\n  brokers: a,9092", 2, "not a broker's address"},

	{minimal + "format:\n  columns:", 4, "is empty"},
	{minimal + "format:\n  columns:\n    a: lng", 5, "the nearest is long"},
	{minimal + "format:\n  columns: {a: decimal(9,2)}", 4, "put quotes round a type that holds a comma"},
	{minimal + "format:\n  columns:\n    a: int\n    A: int", 6, "differ only by case"},
	{minimal + "format:\n  columns:\n    a.b: int", 5, `from: a\.b`},
	{minimal + "format:\n  columns:\n    a: {from: b}", 5, "has no type"},
	{minimal + "format:\n  columns:\n    a: {type: int, form: b}", 5, "the nearest is format"},
	{minimal + "format:\n  columns:\n    a: {type: int, format: iso}", 5, "no date or timestamp"},
	{minimal + "format:\n  metadata: key\n  columns:\n    _key: int", 6, "clashes"},
	{minimal + "format:\n  value: bytes\n  columns: {a: int}", 5, "single column"},
	{minimal + "format:\n  value: csv", 4, "csv needs format.columns"},
	{minimal + "format: {value: csv, columns: {a: int}}\ntime: {field: b}", 4, "not one of the columns"},
	{minimal + "format: {value: tsv, columns: {a: int}, new_fields: add}", 3, "new_fields has no use"},
	{minimal + "format:\n  value: avro", 4, "needs format.registry or format.schema"},
	{minimal + "format:\n  key: protobuf", 4, "needs format.registry or format.key_schema"},
	{minimal + "format:\n  schema: a.avsc", 4, "schema has no use"},
	{minimal + "format:\n  delimiter: ;", 4, "delimiter has no use"},
	{minimal + "format: {value: csv, columns: {a: int}, delimiter: '\"'}", 3, "cannot separate"},
	{minimal + "format:\n  encoding: klingon", 4, "unknown character set"},
	{minimal + "format:\n  registry: localhost:8081", 4, "http://"},
	{minimal + "format:\n  max_rejects: 20", 4, "percentage"},
	{minimal + "format: {columns: {a: int}}\nderive: {A: a + 1}", 4, "clashes"},
	{minimal + "format: {columns: {_rescued: int}, new_fields: add}", 3, "clashes"},
	{minimal + "time: {field: a}\nper_topic:\n  u: {format: {value: string}}", 3, "per_topic.u.format.value is string"},
	{minimal + "time: {field: at}\nformat: {columns: {at: {type: date, from: b}}}", 3, "give the column's `from`"},
	{minimal + "time: {field: a, from: kafka}", 3, "both a field"},
	{minimal + "time: {from: field}", 3, "no time.field"},
	{minimal + "time: {format: millis}", 3, "needs a time.field"},
	{minimal + "time: {field: a, format: YYYY-MM-dd}", 3, "write yyyy"},
	{minimal + "time: {zone: Local}", 3, "each machine"},
	{minimal + "time: {zone: Berlin}", 3, "unknown zone"},
	{minimal + "per_topic:\n  v: {}", 4, "does not read"},
	{minimal + "per_topic:\n  u: {sink: {}}", 4, "unknown key"},

	{inSink("format: text") + "\nformat: {value: string, metadata: offset}", 5, "no place in text files"},
	{inSink("compression: snappy"), 3, "only for Parquet"},
	{inSink("formulas: escape"), 3, "only for CSV and TSV"},
	{inSink("file: a.log\n  compression: gzip"), 3, "must end in .gz"},
	{inSink("file: a.gz"), 3, "not compressed"},
	{inSink("file: a.parquet"), 3, "sink.format is jsonl"},
	{inSink("path: {topic}/{time:yyyy}"), 3, "put the template in quotes"},
	{inSink("path: {topic}"), 3, "in quotes"},
	{inSink("path: ../x"), 3, `the level ".."`},
	{inSink("path: '{yyyy-MM-dd}'"), 3, "write {time:yyyy-MM-dd}"},
	{inSink("path: '{cty}'") + "\nformat: {columns: {city: string}}", 3, "the nearest is {city}"},
	{inSink("path: '{citta\u0300}'") + "\nformat: {columns: {città: string}}", 3, "accents are stored differently"},
	{inSink("path: '{a}'") + "\nformat: {columns: {a: list<int>}}", 3, "not a single value"},
	{inSink("path: day\n  file: '{a}'") + "\nformat: {value: string}", 4, "sink.file uses {a}"},
	{sinkAt("gs://b/x"), 3, "a scheme that Weir does not know"},
	{sinkAt("stdout\n  format: parquet"), 4, "standard output"},
	{sinkAt("file://data/x"), 3, "two slashes"},
	{sinkAt("hdfs//nn/x"), 3, "looks like a URL"},
	{sinkAt("127.0.0.1:8020/x"), 3, "looks like a URL"},
	{sinkAt("$HOME/x"), 3, "write ${NAME}"},
	{sinkAt("/x/{topic}"), 3, "belong in sink.path"},
	{minimal + "ledger: mysql", 3, "does not start with"},
	{minimal + "ledger: mysql://h", 3, "a host and a database"},
	{minimal + "ledger: 'sqlite::memory:'", 3, "in memory"},
	{minimal + "commit: {every: 60}", 3, "its unit"},
	{minimal + "commit: {every: 0s}", 3, "shorter than"},
}

func expectRefusal(t *testing.T, text string, line int, want string) {
	t.Helper()
	_, err := read(text)
	if got := message(t, err); !strings.HasPrefix(got, fmt.Sprintf("j.yaml:%d: ", line)) || !strings.Contains(got, want) {
		t.Errorf("got %s\nwant line %d and %q, for:\n%.300s", got, line, want, text)
	}
}

func TestBadJobsGetLineCauseAndFix(t *testing.T) {
	for _, c := range badJobs {
		t.Run(c.want, func(t *testing.T) { expectRefusal(t, c.text, c.line, c.want) })
	}
}

func TestLimits(t *testing.T) {
	var stairs, laughs strings.Builder
	laughs.WriteString("[&a0 x")
	for i := range 20 {
		stairs.WriteString(strings.Repeat(" ", i) + "a:\n")
		fmt.Fprintf(&laughs, ", &a%d [*a%d, *a%[2]d, *a%[2]d]", i+1, i)
	}
	expectRefusal(t, stairs.String(), maxNesting+1, "nested more than")
	expectRefusal(t, laughs.String()+"]", 1, "expand to more than")
	expectRefusal(t, strings.Repeat("[", 100), 1, "nested more than")
	expectRefusal(t, strings.Repeat("- ", 100), 1, "nested more than")
	expectRefusal(t, strings.Repeat("#", maxFileBytes+1), 1, "larger than")
	expectRefusal(t, strings.Repeat("#\n", maxTokens+1), maxTokens+1, "keys, values and marks")
	expectRefusal(t, numbered(maxKeys+1, "k%d:\n"), maxKeys+1, "more than 15000 keys")
	expectRefusal(t, strings.Repeat("k", maxKeyBytes+1)+": v", 1, "a key is longer")
	expectRefusal(t, "a"+strings.Repeat("\t", maxLineTabs+1), 1, "tabs")
	expectRefusal(t, minimal+"format:\n  columns:\n"+numbered(maxColumns+1, "    c%d: int\n"), 4, "more than 4096 columns")
}

func TestUnreadableFilesAndBadFlags(t *testing.T) {
	failure := func(_ *Job, err error) string { return message(t, err) }
	one := []string{"x"}
	for want, got := range map[string]string{
		"no such file":              failure(Load("testdata/absent.yaml")),
		"is a directory":            failure(Load("testdata")),
		"--sink is needed":          failure(FromFlags(Flags{Brokers: one, Topics: one})),
		"--topic: source.topics":    failure(FromFlags(Flags{Brokers: one, Topics: []string{"a*"}, Sink: "o"})),
		"--ledger: ledger is not a": failure(FromFlags(Flags{Brokers: one, Topics: one, Sink: "o", Ledger: "mysql://u:p@tcp(h)/d"})),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}

// A slip can put a connection string in place of any word of the file, typed or from a variable.
func TestPasswordsStayOutOfErrors(t *testing.T) {
	clean := everyKey(t)
	for _, secret := range []string{
		"mysql://u:hunter2@h:x/d", "postgres://u:a,hunter2/#%@h/d", `mysql://u:"hunter2{@h/d`, "u:hunter2@tcp(h)/d",
		"host=h password=hunter2", "jdbc:mysql://h/d?user=u&password=hunter2",
	} {
		t.Setenv("SECRET", secret)
		for _, word := range regexp.MustCompile(`[^\s\[\]{},"]*[^\s\[\]{},":]`).FindAllStringIndex(clean, -1) {
			for _, typed := range []string{secret, "'" + secret + "'", "|" + secret, "${SECRET}"} {
				text := clean[:word[0]] + typed + clean[word[1]:]
				if _, err := read(text); err != nil && strings.Contains(message(t, err), "hunter2") {
					t.Errorf("%s in place of %s: %s", typed, clean[word[0]:word[1]], message(t, err))
				}
			}
		}
	}
}

var placed = regexp.MustCompile(`^j\.yaml:[1-9][0-9]*: `)

// FuzzLoad checks that any text gives a whole job, or an error with a line and a fix.
func FuzzLoad(f *testing.F) {
	f.Add(everyKey(f))
	f.Add("source: &s {brokers: b, pattern: t, start: {t: {0: 1}}}\nsink:\n  <<: [*s]\n  ? a\n  : !!str >-\n    b")
	for _, c := range badJobs {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		j, err := read(text)
		if err != nil {
			if got := message(t, err); !placed.MatchString(got) || strings.Contains(got, "%!") && !strings.Contains(text, "%") {
				t.Errorf("malformed error: %s", got)
			}
		} else if j.Name == "" || len(j.Source.Brokers) == 0 || j.Sink.URL == nil || j.Ledger == nil || j.Commit.Every <= 0 || j.Commit.Bytes <= 0 {
			t.Errorf("incomplete job: %+v", j)
		}
	})
}
