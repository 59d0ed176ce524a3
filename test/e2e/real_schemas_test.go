//go:build services

package e2e_test

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/test/realsvc"
)

func (r *rig) schemaFixture(name string) string {
	path, err := filepath.Abs(filepath.Join("testdata", "schemas", name))
	r.must(err)
	return path
}

// landAsParquet lands lines of hex, and returns DuckDB's view of the columns and then of the rows.
func (r *rig) landAsParquet(records string) string {
	for line := range strings.FieldsSeq(records) {
		value, err := hex.DecodeString(line)
		r.must(err)
		r.kafka.Produce(r.topic, 0, string(value))
	}
	r.set("sink.format", "parquet", "format.new_fields", "")
	equal(r, "run", r.run(), counts{Read: 2, Landed: 2})
	return r.duckDB(`SELECT column_name, column_type FROM (DESCRIBE FROM 'lake/*.parquet')`) + "\n" +
		r.duckDB(`SET TimeZone = 'UTC'; SELECT COLUMNS(*)::VARCHAR FROM 'lake/*.parquet'`)
}

func TestRealConfluentSerializers(t *testing.T) {
	t.Parallel()
	const columns = "id BIGINT\nday DATE\nplaced TIMESTAMP WITH TIME ZONE\nprice DECIMAL(9,2)\nnote VARCHAR\nsize VARCHAR\nraw BLOB\nweight FLOAT\n" +
		"lines STRUCT(sku VARCHAR, count INTEGER)[]\nstock MAP(VARCHAR, BIGINT)\n_rescued VARCHAR\n"
	for encoding, want := range map[string]string{
		"avro": columns + `9007199254740993 2024-10-04 2024-10-04 10:00:00.123456+00 -12.34 é😀 LARGE \xFF 0.5 [{'sku': a, 'count': -2}] {k=7} None` +
			"\n0 None None 0.00 None SMALL  0.0 [] {} None",
		"protobuf": strings.Replace(columns, "(9,2)", "(20,0)", 1) +
			`9007199254740993 2024-10-04 2024-10-04 10:00:00.123456+00 18446744073709551615 é😀 LARGE \xFF 0.5 [{'sku': a, 'count': -2}] {k=7} None` +
			"\n0 None None 0 None SMALL  0.0 [] {} None",
		"json": "id BIGINT\nnote VARCHAR\nsize VARCHAR\nweight DOUBLE\nlines STRUCT(sku VARCHAR, count BIGINT)[]\nstock STRUCT(k BIGINT)\n_rescued VARCHAR\n" +
			"9007199254740993 é😀 LARGE 0.5 [{'sku': a, 'count': -2}] {'k': 7} None\n0 None SMALL 0.0 [] {'k': NULL} None",
	} {
		t.Run(encoding, func(t *testing.T) {
			r := embeddedRig(t)
			registry := r.withSchemas(encoding, url.UserPassword("me", "secret"))
			written := r.tool("", realsvc.Python(r), r.schemaFixture("serializers.py"), encoding, "write", registry.URL.String())
			equal(r, "DuckDB's view", r.landAsParquet(written), want)
		})
	}
}

func TestRealConfluentDeserializersReadWhatIsProduced(t *testing.T) {
	t.Parallel()
	const shared = `"id":9007199254740993,"placed":"2024-10-04T10:00:00.123456Z","note":"é😀","size":"LARGE","raw":"/w==","weight":0.5,` +
		`"lines":[{"sku":"a","count":-2}],"stock":{"k":7}}` + "\n"
	for encoding, lines := range map[string]string{
		"avro": `{"day":"2024-10-04","price":-12.34,` + shared +
			`{"id":0,"day":null,"placed":null,"price":0,"note":null,"size":"SMALL","raw":"","weight":0,"lines":[],"stock":{}}`,
		"protobuf": `{"day":{"year":2024,"month":10,"day":4},"price":18446744073709551615,` + shared + `{}`,
	} {
		t.Run(encoding, func(t *testing.T) {
			r := embeddedRig(t)
			address := r.withSchemas(encoding, nil).URL.String()
			python := []string{realsvc.Python(r), r.schemaFixture("serializers.py"), encoding}
			r.tool("", append(python, "write", address)...) // which registers the schema
			r.kafka.CreateTopic("orders", 1)
			produce := []string{"produce", "-b", r.broker, "-t", "orders", "--value-format", encoding, "--registry", address, r.saveSchema("orders.jsonl", lines)}
			if encoding == "protobuf" {
				produce = append(produce, "--message", "Order")
			}
			r.weir(0, produce...)

			var records strings.Builder
			printed := r.weir(0, "consume", "-b", r.broker, "-t", "orders", "--from", "earliest", "--to", "latest", "--value-format", "bytes").stdout.String()
			for line := range strings.FieldsSeq(printed) {
				value, err := base64.StdEncoding.DecodeString(line)
				r.must(err)
				records.WriteString(hex.EncodeToString(value) + "\n")
			}
			r.tool(records.String(), append(python, "read", address)...)
		})
	}
}

func TestRealKafkaConnectsConverter(t *testing.T) {
	r := embeddedRig(t)
	r.withSchemas("json", nil)
	written := r.tool("", "java", "-cp", filepath.Join(realsvc.ConnectJars(t), "*"), r.schemaFixture("Converter.java"))
	const row = "\n" + `9007199254740993 2024-10-04 2024-10-04 10:00:00.123+00 -12.34 None \xFF nan [{'sku': a, 'count': -2}] [{'key': 7, 'value': '00:00:01.5'}] None`
	equal(r, "DuckDB's view", r.landAsParquet(written), "id BIGINT\nday DATE\nplaced TIMESTAMP WITH TIME ZONE\nprice DECIMAL(38,2)\nnote VARCHAR\nraw BLOB\nweight FLOAT\n"+
		"lines STRUCT(sku VARCHAR, count INTEGER)[]\nstock STRUCT(\"key\" INTEGER, \"value\" VARCHAR)[]\n_rescued VARCHAR"+row+row)
}
