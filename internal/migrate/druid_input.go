package migrate

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/weir/weir/internal/job"
)

var (
	// Both JSONPath and jq, as far as they only name keys.
	plainPath = regexp.MustCompile(`^\$?(?:\.[\pL\pN_@-]+|\['[^']+'\])+$`)
	pathKey   = regexp.MustCompile(`\.([^.\[]+)|\['([^']+)'\]`)

	timeFormats = map[string]string{"auto": "", "iso": "iso", "posix": "seconds", "ruby": "seconds", "millis": "millis", "micro": "micros", "nano": "nanos"}
)

// setFormat reads the new layout's inputFormat, or else the old one's parser.
func (d *druid) setFormat(input *setting) error {
	if input.get("type").takeIf("kafka") {
		d.kafkaTime = cmp.Or(input.get("timestampColumnName").take(), "kafka.timestamp")
		input = input.get("valueFormat")
	}
	kind, decoders := input.get("type"), input
	if parser := d.schema.get("parser"); input == nil {
		input, kind, decoders = d.parseSpec, parser.get("type"), parser
		if kind == nil || kind.takeIf("string") {
			kind = input.get("format")
		} else {
			input.get("format").take()
		}
	}
	format := d.job.in("format")
	switch name := strings.ToLower(kind.take()); name {
	case "json":
		format.set("value", name)
	case "csv", "tsv":
		format.set("value", name)
		format.set("delimiter", input.get("delimiter").take())
		input.get("findColumnsFromHeader").takeIf("false")
		input.get("skipHeaderRows").takeIf("0")
		d.positional = true
		for _, s := range input.get("columns").all() {
			d.columns = append(d.columns, column{name: d.columnName(s.take()), field: s.value})
		}
	case "avro_stream", "protobuf":
		decoder := cmp.Or(decoders.get("avroBytesDecoder"), decoders.get("protoBytesDecoder"))
		address := decoder.get("url")
		if urls := decoder.get("urls").all(); address == nil && len(urls) > 0 {
			address = urls[0]
		}
		if !decoder.get("type").takeIf("schema_registry") || address == nil {
			return refuse(kind, "needs a decoder of type schema_registry").Try("give it one in a copy of the spec, and then put format.schema in place of format.registry")
		}
		format.set("value", strings.TrimSuffix(name, "_stream"))
		decoder.get("config", "basic.auth.credentials.source").takeIf("USER_INFO")
		d.setRegistry(address, decoder.get("config", "basic.auth.user.info"))
	default:
		return refuse(cmp.Or(kind, d.schema), "gives no input format that Weir reads").Try("use json, csv, tsv, avro_stream or protobuf")
	}
	d.readFields(input.get("flattenSpec"))
	return nil
}

// readFields learns which names stand for something else than the record's field of that name.
func (d *druid) readFields(flatten *setting) {
	flatten.get("useFieldDiscovery").takeIf("true")
	for _, s := range flatten.get("fields").all() {
		name, expr := cmp.Or(s.get("name"), s).peek(), s.get("expr").peek()
		var path []string
		switch kind := s.get("type").peek(); {
		case kind == "" || kind == "root":
			path = []string{name}
		case kind == "tree":
			for _, node := range s.get("nodes").all() {
				path = append(path, node.value)
			}
		case plainPath.MatchString(expr):
			for _, key := range pathKey.FindAllStringSubmatch(expr, -1) {
				path = append(path, key[1]+key[2])
			}
		}
		if d.fields[name] = path; path == nil {
			s.leave("format.columns follows only plain keys. Compute it under derive.")
		} else {
			s.takeAll()
			d.flattened = append(d.flattened, name)
		}
	}
	for _, s := range d.schema.get("transformSpec", "transforms").all() {
		d.fields[s.get("name").peek()] = nil
		s.leave("Weir's expressions are not Druid's. Write it under derive.")
	}
}

const uncomputed = "What it reads is not in the record's value, or is a transform or flattened field that was not carried over."

// path returns where a name of the spec is in the record, or nil if Weir cannot read it.
func (d *druid) path(field string) []string {
	if path, ok := d.fields[field]; ok {
		return path
	}
	if field == "" || field == "__time" || d.kafkaTime != "" && (field == d.kafkaTime || strings.HasPrefix(field, "kafka.")) || d.positional && d.find(field) == nil {
		return nil
	}
	return []string{field}
}

// section returns a part of the schema that the old layout keeps in its parser.
func (d *druid) section(key string) *setting { return cmp.Or(d.schema.get(key), d.parseSpec.get(key)) }

// setTime returns the field of the event time, which is empty for Kafka's own, and its format.
func (d *druid) setTime() (field, format string, err error) {
	spec, to := d.section("timestampSpec"), d.job.in("time")
	field, old := cmp.Or(spec.get("column").take(), "timestamp"), cmp.Or(spec.get("format").take(), "auto")
	if field == d.kafkaTime {
		to.set("from", "kafka")
		return "", "", nil
	}
	if _, computed := d.fields[field]; field == "__time" && !computed {
		d.fields[field] = []string{field}
	}
	if d.path(field) == nil {
		return "", "", refuse(cmp.Or(spec, d.schema), "takes the time from something that Weir cannot read").Try("name a field of the record")
	}
	format, ok := timeFormats[strings.ToLower(old)]
	if !ok {
		if format, ok = javaPattern(old); !ok {
			return "", "", refuse(spec.get("format"), "is not a pattern that Weir can read").Try("use auto in a copy of the spec, and then set time.format")
		}
	}
	to.set("field", job.JoinPath(d.path(field)))
	to.set("format", format)
	return field, format, nil
}
