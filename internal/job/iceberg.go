package job

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/timefmt"
)

const (
	// IcebergScheme comes before a warehouse's URL in sink.url.
	IcebergScheme = "iceberg:"

	// EventTimeColumn holds the event time in an Iceberg table, if no other column does.
	EventTimeColumn = "_event_time"

	defaultNamespace   = "weir"
	defaultPartitions  = "dt={time:yyyy-MM-dd}/hour={time:HH}"
	catalogFix         = "write http://HOST:PORT for a REST catalog, or a database's URL as for the ledger"
	icebergTableFix    = `write NAMESPACE.TABLE, such as lake.orders, or in quotes "lake.{topic}"`
	icebergWarehouseAs = "write iceberg:DIRECTORY, iceberg:hdfs://HOST:PORT/PATH or iceberg:s3://BUCKET/PATH"
)

// catalogKeys are the sink's keys that only Iceberg has.
var catalogKeys = []string{"catalog", "catalog_name", "rest"}

var (
	// icebergName is safe as a directory's name, and is not one of the hidden ones.
	icebergName  = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`)
	placeholders = regexp.MustCompile(`\{\s*([^{}:]*?)\s*(?::([^{}]*))?\}`)
)

// Catalog says where an Iceberg sink's tables are listed.
type Catalog struct {
	URL  *url.URL // a REST catalog's, or a database's; nil for the ledger's database
	Name string

	// For a REST catalog. Credential is CLIENT:SECRET, or only the secret.
	Token, Credential, Scope string
	TokenURL                 *url.URL
}

// REST reports whether the catalog is reached over HTTP.
func (c Catalog) REST() bool { return c.URL != nil && strings.HasPrefix(c.URL.Scheme, "http") }

// Partitioning is one field of a new Iceberg table's partitions.
type Partitioning struct {
	Column    string // "" for the event time
	Transform string // as Iceberg spells it
}

func icebergKeys(c *Catalog, dir string) table {
	plain := func(v value) (string, error) {
		text, err := v.single()
		if text = strings.TrimSpace(text); err == nil && (text == "" || strings.ContainsAny(text, "\r\n")) {
			err = v.errorf("%s is empty, or has more than one line", v.name).Try("give it a value on one line, or remove it")
		}
		return text, err
	}
	return table{
		"sink.catalog":         into(&c.URL, func(v value) (*url.URL, error) { return parseCatalog(v, dir) }),
		"sink.catalog_name":    into(&c.Name, plain),
		"sink.rest.token":      into(&c.Token, plain),
		"sink.rest.credential": into(&c.Credential, plain),
		"sink.rest.scope":      into(&c.Scope, plain),
		"sink.rest.token_url":  into(&c.TokenURL, parseCatalogServer),
	}
}

// readURL reads sink.url. That of an Iceberg sink is its warehouse's.
func (s *Sink) readURL(v value, dir string) (err error) {
	scheme, warehouse, _ := splitScheme(v)
	if scheme+":" != IcebergScheme {
		s.URL, err = parseSinkURL(v, dir)
		return err
	}
	if strings.HasPrefix(warehouse, "//") && !strings.HasPrefix(warehouse, "///") {
		return v.errorf("sink.url has two slashes after iceberg:, where the warehouse's own URL belongs").Try(icebergWarehouseAs)
	}
	s.Kind, v.text = Iceberg, warehouse
	if inner, _, _ := splitScheme(v); strings.TrimSpace(warehouse) == "" || strings.HasPrefix(inner, "http") {
		return v.errorf("sink.url needs the warehouse's place after iceberg:").Try("%s; a catalog's URL goes in sink.catalog", icebergWarehouseAs)
	}
	if s.URL, err = parseSinkURL(v, dir); err == nil && !slices.Contains([]string{"file", "hdfs", "s3"}, s.URL.Scheme) {
		return v.errorf("an Iceberg warehouse is a directory, not a database or standard output").Try("%s; a catalog's URL goes in sink.catalog", icebergWarehouseAs)
	}
	return err
}

func parseCatalog(v value, dir string) (*url.URL, error) {
	switch scheme, _, _ := splitScheme(v); scheme {
	case "http", "https":
		return parseCatalogServer(v)
	case "", "sqlite", "mysql", "postgres", "postgresql":
		return parseDatabaseURL(v, dir)
	default:
		return nil, v.errorf("%s is neither a REST catalog nor a database that Weir knows", v.name).Try(catalogFix)
	}
}

func parseCatalogServer(v value) (*url.URL, error) {
	scheme, rest, err := splitScheme(v)
	if err != nil {
		return nil, err
	}
	u, err := parseServerURL(v, scheme, rest, catalogFix)
	switch {
	case err != nil:
		return nil, err
	case scheme != "http" && scheme != "https" || u.Hostname() == "":
		return nil, v.errorf("%s needs http:// or https://, and a host", v.name).Try("write https://HOST/PATH")
	case u.User != nil || u.RawQuery != "":
		return nil, v.errorf("%s cannot hold a user, a password or options", v.name).Try("use sink.rest.token or sink.rest.credential, and sink.catalog_name for a warehouse's name")
	}
	return u, nil
}

// finishIceberg fills in an Iceberg sink's defaults, once its templates are known to be sound.
func (s *Sink) finishIceberg(given settings) error {
	switch c := s.Catalog; {
	case given["sink.rest"].given() && !c.REST():
		return given["sink.rest"].errorf("sink.rest has no use unless sink.catalog is a REST catalog").Try("remove it, or set sink.catalog")
	case c.Token != "" && c.Credential != "":
		return given["sink.rest"].errorf("sink.rest has both a token and a credential").Try("remove one")
	case c.Credential == "" && (c.Scope != "" || c.TokenURL != nil):
		return given["sink.rest"].errorf("sink.rest.scope and token_url are for logging in with a credential").Try("add credential: CLIENT:SECRET")
	}
	if s.Table = cmp.Or(s.Table, TopicPlaceholder); !strings.Contains(s.Table, ".") {
		s.Table = defaultNamespace + "." + s.Table
	}
	for part := range strings.SplitSeq(strings.ReplaceAll(s.Table, TopicPlaceholder, "topic"), ".") {
		if !icebergName.MatchString(part) {
			return given["sink.table"].errorf("each part of an Iceberg table's name must start with a letter or digit, and hold only those, _ and -").Try(icebergTableFix)
		}
	}
	if !given["sink.path"].given() {
		s.Path = defaultPartitions
	}
	return s.readPartitions(given["sink.path"])
}

// readPartitions turns the path's placeholders into partitions. Its other text has no effect.
func (s *Sink) readPartitions(at value) error {
	units, finest, timed := []string{"hour", "day", "month", "year"}, 3, -1
	for _, match := range placeholders.FindAllStringSubmatch(s.Path, -1) {
		switch name, field := strings.ToLower(match[1]), (Partitioning{match[1], "identity"}); {
		case name == "topic" && !strings.Contains(s.Table, TopicPlaceholder):
			return at.errorf("sink.path has {topic}, which is not a column of the table").
				Try("take it out, or put it in sink.table; to partition by topic, write {_topic} and add topic to format.metadata")
		case name == "time":
			unit := slices.Index(units, timeUnit(strings.TrimSpace(match[2])))
			if unit < 0 {
				return at.errorf("sink.path has %s, and Iceberg has no partitions shorter than an hour", match[0]).Try("end the pattern at HH")
			}
			if finest = min(finest, unit); timed < 0 {
				timed, s.Partitions = len(s.Partitions), append(s.Partitions, Partitioning{})
			}
			s.Partitions[timed].Transform = units[finest]
		case name != "topic" && !slices.Contains(s.Partitions, field):
			s.Partitions = append(s.Partitions, field)
		}
	}
	return nil
}

// timeUnit names the finest unit in a sound pattern, or returns "" if that is less than an hour.
func timeUnit(text string) string {
	pattern, _ := timefmt.Compile(text)
	differs := func(month time.Month, day int) bool {
		spell := func(month time.Month, day int) []byte {
			return pattern.Append(nil, time.Date(2001, month, day, 0, 0, 0, 0, time.UTC))
		}
		return !slices.Equal(spell(time.January, 1), spell(month, day))
	}
	switch finest := pattern.Resolution(); {
	case finest < time.Hour:
		return ""
	case finest < 24*time.Hour:
		return "hour"
	case differs(time.January, 2):
		return "day"
	case differs(time.February, 1):
		return "month"
	default:
		return "year"
	}
}

// TimeColumn names the column of an Iceberg table that holds a topic's event times.
func (j *Job) TimeColumn(topic string) string {
	t := j.Topic(topic)
	declared := slices.IndexFunc(t.Format.Columns, func(c Column) bool {
		return c.Type.Kind == record.Timestamp && slices.Equal(c.From, t.Time.Field) && c.TimeFormat == t.Time.Format
	})
	switch {
	case j.Aggregate.Window == EventWindow:
		return j.Aggregate.Key()[0]
	case t.Time.From == FieldClock && declared >= 0:
		return t.Format.Columns[declared].Name
	case t.Time.From == KafkaClock && slices.Contains(t.Format.Metadata, MetaTimestamp):
		return MetaTimestamp.Column()
	default:
		return EventTimeColumn
	}
}

// checkSharedTable refuses topics that would keep their event times in different columns of one table.
func (j *Job) checkSharedTable(given settings) error {
	if j.Sink.Kind != Iceberg || j.Sink.ByTopic() {
		return nil
	}
	topics := slices.Sorted(maps.Keys(j.Topics))
	if j.UsesDefault() {
		topics = append(topics, "")
	}
	for _, topic := range topics {
		if a, b := j.TimeColumn(topics[0]), j.TimeColumn(topic); a != b {
			return given["sink.table"].errorf("the topics share a table, but keep their event times in different columns: %s and %s", a, b).
				Try("give those columns one name, or put {topic} in sink.table")
		}
	}
	return nil
}
