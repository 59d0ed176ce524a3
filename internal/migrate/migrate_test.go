package migrate

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

const (
	consumer = "group=old\nzookeeper_connect=zk:2181\n"
	hdfsSink = "name=c\nconnector.class=io.confluent.connect.hdfs.HdfsSinkConnector\ntopics=a\nhdfs.url=hdfs://nn:8020/\nconsumer.override.bootstrap.servers=k\n"
	s3Sink   = "name=c\nconnector.class=S3SinkConnector\ntopics=a, b\ns3.bucket.name=lake\nconsumer.override.bootstrap.servers=k\n"
	byTime   = hdfsSink + "partitioner.class=io.confluent.connect.storage.partitioner.TimeBasedPartitioner\ntimezone=UTC\n"
	avro     = "value.converter=io.confluent.connect.avro.AvroConverter\nvalue.converter.schema.registry.url="
)

var pairFlags = Flags{Brokers: []string{"k"}, Sink: "hdfs://nn/logs", Zone: "Asia/Shanghai"}

// spec is a supervisor's, with more keys in its dataSchema and its ioConfig.
func spec(schema, ioConfig string) string {
	return fmt.Sprintf(`{"type":"kafka","spec":{"dataSchema":{"dataSource":"d","dimensionsSpec":{"dimensions":["a"]}%s},
		"ioConfig":{"topic":"t","inputFormat":{"type":"json"},"consumerProperties":{"bootstrap.servers":"k"}%s}}}`, schema, ioConfig)
}

func filtered(filter string) string { return spec(`,"transformSpec":{"filter":`+filter+`}`, "") }

func migrated(flags Flags, texts ...string) (*Result, error) {
	files := make([]*setting, len(texts))
	for i, text := range texts {
		var err error
		if files[i], err = parseFile(fmt.Sprint("file", i), []byte(text)); err != nil {
			return nil, err
		}
	}
	return convert(files, flags)
}

// A case lists what the job holds, with runs of spaces and the marks of wrapped comments taken out, and all that was left.
type migrationCase struct {
	files []string
	flags Flags
	holds []string
	left  string
}

var toLake = Flags{Sink: "lake"}

var cases = map[string]migrationCase{
	"largest is the default, and leaves a gap": {[]string{"Ab=at\nb=NULL", consumer}, pairFlags,
		[]string{"topics: [Ab, b] start: latest", "leaves a gap", "becomes visible", "Ab: time: field: at", "from: clock"}, "group zookeeper_connect"},
	"either order, and a topic named group": {[]string{consumer + "auto.offset.reset=smallest\nfetch_min_bytes=9\nthreads=4", "group=at"}, pairFlags,
		[]string{"topics: [group] start: earliest", `fetch.min.bytes: "9"`}, "group zookeeper_connect threads"},
	"defaults of the HDFS sink": {[]string{hdfsSink}, Flags{},
		[]string{"url: hdfs://nn:8020/topics format: parquet", "partition={_partition}", "wrote Avro", "--from-connect"}, ""},
	"Kerberos, fields and transforms": {[]string{hdfsSink + "hdfs.authentication.kerberos=true\nconnect.hdfs.principal=w/_HOST@X\nconnect.hdfs.keytab=/w.keytab\n" +
		"partitioner.class=FieldPartitioner\npartition.field.name=x,y\ntransforms=m\ntransforms.m.fields=card\nerrors.tolerance=none\ntopics.dir=a b#"}, Flags{},
		[]string{"keytab: /w.keytab", "{topic}/x={x}/y={y}", "unmasked", "on_bad_record: fail", "/a%20b%23"}, "transforms transforms.m.fields"},
	"a duration that folders do not follow": {[]string{byTime + "path.format='at='YYYY-MM-dd/HHmm/\npartition.duration.ms=600000\nrotate.interval.ms=-1\nrotate.schedule.interval.ms=90000"}, Flags{},
		[]string{"{topic}/at={time:yyyy-MM-dd}/{time:HHmm}", "from: clock", `every: "90s"`}, "partition.duration.ms"},
	"daily by Kafka's time": {[]string{s3Sink + "partitioner.class=DailyPartitioner\ntimezone=UTC\ntimestamp.extractor=Record\ntimestamp.field=x\ntopics.dir=\n" +
		"store.url=http://minio:9000\ns3.ssea.name=aws:kms\ns3.sse.kms.key.id=key\nformat.class=ParquetFormat\nparquet.codec=lzo"}, Flags{},
		[]string{"topics: [a, b]", `url: "s3://lake/"`, "endpoint: http://minio:9000 region: us-west-2 encryption: sse-kms kms_key: key", `day={time:dd}"`, "from: kafka", "--from-group connect-c"},
		"timestamp.field parquet.codec"},
	"the REST API's JSON": {[]string{`{"name":"c","type":"sink","tasks":[{"task":0}],"config":{"name":"c","connector.class":"S3Sink","topics":"a","s3.bucket.name":"lake",
		"format.class":"ByteArrayFormat","s3.compression.type":" gzip ","value.converter":"ByteArrayConverter"}}`}, Flags{Brokers: []string{"k"}},
		[]string{"name: c", "value: bytes", "format: text compression: gzip"}, "tasks"},
	"flags take the place of settings": {[]string{s3Sink + "s3.region=eu-west-1"}, Flags{Brokers: []string{"other"}, Sink: "lake", Name: "n"},
		[]string{"name: n", "brokers: other", "url: lake"}, "name s3.bucket.name consumer.override.bootstrap.servers s3.region"},
	"a connector's converter takes none of the worker's options": {[]string{"bootstrap.servers=k\nvalue.converter=X\nvalue.converter.schemas.enable=false\nconsumer.auto.offset.reset=latest",
		hdfsSink + "value.converter=org.apache.kafka.connect.json.JsonConverter"}, Flags{},
		[]string{"envelope: connect", "start: latest"}, "bootstrap.servers value.converter value.converter.schemas.enable"},
	"Connect's secrets": {[]string{s3Sink + avro + "https://u:hunter2@r1,https://u:hunter2@r2\nvalue.converter.basic.auth.user.info=u:hunter2\naws.secret.access.key=hunter2\n" +
		"consumer.override.sasl.jaas.config=M required password=\"hunter2\";\nconsumer.override.ssl.key.password=${file:/s:hunter2}\nconsumer.override.ssl.endpoint.identification.algorithm=\nhunter2=="}, Flags{},
		[]string{`"https://u:${REGISTRY_PASSWORD}@r1"`, "sasl.jaas.config: ${KAFKA_SASL_JAAS_CONFIG}", "info: ${REGISTRY_LOGIN}", `algorithm: ""`}, "aws.secret.access.key (not shown)"},
	"Druid's secrets": {[]string{spec("", `,"consumerProperties":{"bootstrap.servers":"k","ssl.key.password":{"type":"environment","variable":"KEY"},"group.id":"g",
		"ssl.keystore.password":{"type":"default","password":"hunter2"},"druid.dynamic.config.provider":{"type":"environment","variables":{"sasl.jaas.config":"JAAS"}}}`)},
		Flags{Sink: "postgres://u:hunter2@h/db?sslpassword=hunter2"},
		[]string{"ssl.key.password: ${KEY}", "${KAFKA_SSL_KEYSTORE_PASSWORD}", "sasl.jaas.config: ${JAAS}", "u:${SINK_PASSWORD}@h/db?sslpassword=${SINK_PASSWORD_2}", "table: d"},
		"spec.ioConfig.consumerProperties spec.ioConfig.consumerProperties.group.id"},
	"Druid's defaults": {[]string{spec("", "")}, toLake, []string{"start: latest", "field: timestamp", `window: "1ms" by: [a] measures: row_count: count()`, `"d/dt={time:yyyy-MM-dd}"`}, ""},
	"a period in a zone": {[]string{spec(`,"granularitySpec":{"segmentGranularity":"WEEK","queryGranularity":{"type":"period","period":"PT1H30M","timeZone":"Asia/Tokyo","origin":"2020"}}`, "")}, toLake,
		[]string{`window: "90m"`, "zone: Asia/Tokyo"}, "spec.dataSchema.granularitySpec.segmentGranularity spec.dataSchema.granularitySpec.queryGranularity.origin"},
	"a month is no window": {[]string{spec(`,"granularitySpec":{"queryGranularity":"month"}`, "")}, toLake, []string{`window: "1d"`}, "spec.dataSchema.granularitySpec.queryGranularity"},
	"no rollup": {[]string{spec(`,"timestampSpec":{"column":"dt","format":"YYYY-MM-dd'T'HH:mm:ssZZ"},"granularitySpec":{"rollup":false,"queryGranularity":"minute"},
		"metricsSpec":[{"type":"count","name":"n"},{"type":"longSum","name":"total","fieldName":"a"}]`, "")}, toLake,
		[]string{"dt: timestamp", `"yyyy-MM-dd'T'HH:mm:ssXXX"`, "date_trunc('minute', `dt`)", "a_long: \"long(`a`)\"", "total: \"`a_long`\"", "d/event_dt="}, ""},
	"discovered dimensions": {[]string{`{"dataSchema":{"dataSource":"d","dimensionsSpec":{"dimensionExclusions":["x"]},"granularitySpec":{"rollup":true}},
		"ioConfig":{"topicPattern":"t.*","inputFormat":{"type":"kafka","valueFormat":{"type":"json"}},"consumerProperties":{"bootstrap.servers":"k"},"stream":null}}`}, toLake,
		[]string{"new_fields: add", `pattern: "t.*"`}, "dataSchema.dimensionsSpec.dimensionExclusions dataSchema.granularitySpec.rollup"},
	"Kafka's time, and Avro": {[]string{spec(`,"timestampSpec":{"column":"kafka.timestamp","format":"millis"},"granularitySpec":{"rollup":false}`,
		`,"inputFormat":{"type":"kafka","valueFormat":{"type":"avro_stream","avroBytesDecoder":{"type":"schema_registry","url":"http://r"}}}`)}, toLake,
		[]string{"value: avro registry: http://r metadata: [timestamp]", "from: kafka"}, "spec.ioConfig.inputFormat"},
	"what reads a transform is left with it": {[]string{spec(`,"transformSpec":{"transforms":[{"name":"a","expression":"upper(a)"}],
		"filter":{"type":"and","fields":[{"type":"selector","dimension":"b","value":"x"},{"type":"selector","dimension":"a","value":"X"}]}}`, "")}, toLake,
		[]string{"format: value: json time:", "will land"}, "spec.dataSchema.dimensionsSpec.dimensions[0] spec.dataSchema.transformSpec.transforms[0] spec.dataSchema.transformSpec.filter"},
	"filters": {[]string{filtered(`{"type":"or","fields":[{"type":"in","dimension":"a","values":["1","${x}"]},{"type":"selector","dimension":"b.c","value":null},
		{"type":"bound","dimension":"n","lower":"1","upper":"9.5","upperStrict":true,"ordering":"numeric"},{"type":"regex","dimension":"a","pattern":"^x"}]}`)}, toLake,
		[]string{"(`a` in [\\\"1\\\", \\\"$${x}\\\"]) or (`b_c` is null) or (`n` >= 1 and `n` < 9.5) or (matches(`a`, \\\"^x\\\"))", `from: "b\\.c"`, "n: double"}, ""},
	"a bound that is no number": {[]string{filtered(`{"type":"bound","dimension":"n","lower":"1 or true","ordering":"numeric"}`)}, toLake, nil, "spec.dataSchema.transformSpec.filter"},
}

func TestSettingsAreCarriedOrListed(t *testing.T) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			result, err := migrated(c.flags, c.files...)
			if err != nil {
				t.Fatal(err)
			}
			var left []string
			for _, l := range result.Left {
				left = append(left, l.Setting)
			}
			if got := strings.Join(left, " "); got != c.left {
				t.Errorf("left %q, want %q", got, c.left)
			}
			text := strings.Join(strings.Fields(strings.ReplaceAll(result.Job, "\n#", "")), " ")
			for _, part := range slices.Concat(c.holds, left) {
				if !strings.Contains(text, part) {
					t.Errorf("%s is not in:\n%s", part, result.Job)
				}
			}
			if all := fmt.Sprint(*result); strings.Contains(all, "hunter2") {
				t.Errorf("a secret is in:\n%s", all)
			}
		})
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	for want, c := range map[string]migrationCase{
		"add --sink hdfs://NAMENODE:8020/ROOT --zone": {files: []string{"a=t", consumer}, flags: Flags{Brokers: []string{"k"}}},
		`unknown zone "Mars"`:                         {files: []string{"a=t", consumer}, flags: Flags{Brokers: []string{"k"}, Sink: "x", Zone: "Mars"}},
		"a is not followed by one field":              {files: []string{"a=t # made", consumer}, flags: pairFlags},
		"file0: names no topics":                      {files: []string{"", consumer}, flags: pairFlags},
		"neither largest nor smallest":                {files: []string{"a=t", consumer + "auto_offset_reset=newest"}, flags: pairFlags},
		"not the files of one job":                    {files: []string{consumer}},
		"one connector at a time":                     {files: []string{hdfsSink, s3Sink}},
		"not Confluent's":                             {files: []string{"connector.class=io.lenses.S3SinkConnector"}},
		"hdfs.url comes from a config provider":       {files: []string{hdfsSink + "hdfs.url=${file:/s:hunter2}"}},
		"cannot hold a user or password":              {files: []string{hdfsSink + "hdfs.url=hdfs://u:hunter2@nn"}},
		"path.format gives no pattern":                {files: []string{byTime + "path.format=xxxx/ww"}},
		"add -b":                                      {files: []string{"connector.class=HdfsSink"}},
		"add --sink URL: a database":                  {files: []string{spec("", "")}},
		"type is not kafka":                           {files: []string{strings.Replace(spec("", ""), "kafka", "kinesis", 1)}},
		"file0:2: this is not one JSON value":         {files: []string{"{\n\"password\": hunter2}"}},
		"of at most 32 levels":                        {files: []string{strings.Repeat("[", 33) + strings.Repeat("]", 33)}},
	} {
		_, err := migrated(c.flags, c.files...)
		stop, ok := errors.AsType[*halt.Error](err)
		if !ok || stop.Kind != halt.Usage || !strings.Contains(stop.Error()+stop.Next, want) || strings.Contains(stop.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFilesSavedOnWindowsGiveTheSameJob(t *testing.T) {
	want, err := migrated(Flags{}, hdfsSink)
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(hdfsSink, "\n", "\r\n")
	for _, saved := range []string{"\uFEFF" + text, "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"} {
		path := filepath.Join(t.TempDir(), "sink.properties")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Files([]string{path}, Flags{}); err != nil || got.Job != want.Job {
			t.Errorf("got %v, %v", got, err)
		}
	}
}

func FuzzFilesGiveAJobOrARefusal(f *testing.F) {
	for _, c := range cases {
		f.Add(c.files[0], strings.Join(c.files[1:], ""))
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		files := slices.DeleteFunc([]string{first, second}, func(text string) bool { return text == "" })
		if _, err := migrated(pairFlags, files...); err != nil && !halt.Is(err) {
			t.Fatal(err)
		}
	})
}

// The text is the job's name, and the name of a setting in its comments.
func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"${HOME}", "a: b # c", "null", "*x", `"'`, "$${a}", "[a:b]", "- x", "\xd3", "é\u2028ledger: x"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, _ := parseFile("file", []byte(hdfsSink))
		file.add(&setting{key: "x." + text + "\nfilter: 'false'", value: "1"})
		result, err := convert([]*setting{file}, Flags{Name: text})
		if err != nil || text == "" {
			return // it is no name
		}
		j, err := job.Parse("job.yaml", []byte(result.Job))
		if err != nil || j.Name != strings.TrimSpace(text) || j.Default.Filter != nil {
			t.Fatalf("%v in:\n%s", err, result.Job)
		}
	})
}

func TestAFolderNamedLikeS3IsAFolder(t *testing.T) {
	if _, err := migrated(Flags{Sink: "s3-trial"}, s3Sink+"s3.region=eu-west-1"); err != nil {
		t.Error(err)
	}
}
