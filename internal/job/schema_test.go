package job

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func schemaText(t *testing.T) []byte {
	t.Helper()
	text, err := JSONSchema()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// schemaValidator checks YAML as an editor does, with nothing of the loader's.
func schemaValidator(t *testing.T) func(text string) error {
	t.Helper()
	var s schema
	if err := json.Unmarshal(schemaText(t), &s); err != nil {
		t.Fatal(err)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var document any
		if err := yaml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatalf("%v in:\n%s", err, text)
		}
		return resolved.Validate(document)
	}
}

func TestSchemaFileIsCurrent(t *testing.T) {
	if committed, err := os.ReadFile("../../docs/job.schema.json"); err != nil || !bytes.Equal(committed, schemaText(t)) {
		t.Fatal("the committed schema is stale; run: go run ./cmd/weir schema > docs/job.schema.json")
	}
}

func TestSchemaDescribesEachKey(t *testing.T) {
	var check func(keys table, prefix string, meanings map[string]string)
	check = func(keys table, prefix string, meanings map[string]string) {
		for _, key := range keys.keysIn(prefix) {
			if meanings[prefix+key] == "" {
				t.Errorf("%s has no line in schema_meanings.go", prefix+key)
			}
			check(keys, prefix+key+".", meanings)
		}
	}
	check(jobKeys(&Job{}, "/"), "", keyMeanings)
	check(columnKeys(&Column{}), "", columnMeanings)
}

func TestSchemaAcceptsTheExamples(t *testing.T) {
	validate := schemaValidator(t)
	examples, _ := filepath.Glob("../../examples/*.yaml")
	pages, _ := filepath.Glob("../../docs/*.md")
	var jobs []string
	for _, path := range append(examples, pages...) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if filepath.Ext(path) == ".yaml" {
			jobs = append(jobs, string(text))
		}
		for _, match := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
			// Only Weir reads a variable's braces inside [ ] as text.
			if job := match[1]; strings.Contains(job, "source:") && strings.Contains(job, "sink:") && !strings.Contains(job, "[${") {
				jobs = append(jobs, job)
			}
		}
	}
	expect(t, len(examples) > 3 && len(jobs) > len(examples), true)
	for _, job := range jobs {
		if err := validate(job); err != nil {
			t.Errorf("%v in:\n%s", err, job)
		}
	}
}

func TestSchemaAgreesWithTheLoader(t *testing.T) {
	const source, sink = "source: {brokers: b, topics: t}\n", "sink: {url: lake}\n"
	const least = source + sink
	variables := map[string]string{"FORMAT": "json", "N": "5", "KEY": "every"}
	validate := schemaValidator(t)
	for job, valid := range map[string]bool{
		least:                                   true,
		source + "program: batch":               true,
		sink + "source: {kinesis: {stream: s}}": true,
		least + "name: 2026":                    true,
		least + "format:\ntime:\nper_topic:":    true,
		least + "format: {value: JSON, metadata: 'Topic, offset'}":            true,
		least + "format: {metadata: [key, 'topic,offset']}":                   true,
		least + "format: {value: '${FORMAT}'}":                                true,
		least + "commit: {'${KEY}': 1s, bytes: '${N}MB'}":                     true,
		least + "commit: {every: 1h 30 min, bytes: 4096}":                     true,
		least + "commit: {bytes: 1.5 GiB}":                                    true,
		least + "filter: true\nderive: {one: 1}":                              true,
		least + "time: &t {zone: UTC}\nper_topic: {t: {time: {<<: *t}}}":      true,
		source + "sink: {url: lake, on_seal: [echo, 1]}":                      true,
		sink + "source: {brokers: [a, b], pattern: [x.*, y.*], start: 120}":   true,
		sink + "source: {brokers: b, topics: t, start: {t: {'0': 5}}}":        true,
		sink + "source: {topics: t, properties: {bootstrap: {servers: [b]}}}": true,

		source:                         false,
		sink:                           false,
		source + "sink: {format: csv}": false,
		source + "sink: {url: lake, format: orc}":   false,
		source + "sink: {url: lake, publish: true}": false,
		source + "sink: {url: [a, b]}":              false,
		sink + "source: {brokers: b, topic: t}":     false,
		least + "ledgr: a.db":                       false,
		least + "commit: 5s":                        false,
		least + "commit: {every: 5}":                false,
		least + "commit: {bytes: lots}":             false,
		least + "format: {metadata: [ofset]}":       false,
		least + "format: {columns: [id]}":           false,
		least + "format: {columns: {a: {from: b}}}": false,
		least + "per_topic: {t: {sink: {}}}":        false,
		least + "per_topic: {t: {time: {from: x}}}": false,
	} {
		_, loaderErr := ParseWith("job.yaml", []byte(job), func(name string) (string, bool) { return variables[name], true })
		if schemaErr := validate(job); (schemaErr == nil) != valid || (loaderErr == nil) != valid {
			t.Errorf("%s\nwant valid: %t\nschema: %v\nloader: %v", job, valid, schemaErr, loaderErr)
		}
	}
}
