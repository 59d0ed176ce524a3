package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// examples holds, for each file of examples/, a record by topic and the files that it should land.
var examples = map[string]struct {
	records map[string]string
	files   string
}{
	"archive.yaml": {
		map[string]string{"shop.carts": `{"a":1}`, "shop.carts.debug": `{}`, "other": `{}`},
		`shop\.carts/dt=2025-03-01/hour=09/part-[\w-]+\.jsonl\.gz`,
	},
	"orders.yaml": {
		map[string]string{"orders": `{"id":1,"created":"2025-03-02 00:30:00","total":12.5,"address":{"city":"Bonn"},"items":[{"sku":"a","quantity":2}]}`},
		`orders/dt=2025-03-02/city=Bonn/part-[\w-]+\.parquet`,
	},
	"iceberg.yaml": {
		map[string]string{"clicks": `{"at":"2025-03-02T00:30:00Z","country":"DE","page":"/"}`},
		`web/clicks/data/at_day=2025-03-02/country=DE/part-[\w-]+\.parquet( web/clicks/metadata/\S+)+`,
	},
	"quiz.yaml":   {map[string]string{"answers": "1005\t505\t29\t1\t1\t2019-09-12 11:17:48"}, ""},
	"trades.yaml": {map[string]string{"trades": "\x3f\xc0\x00\x00"}, ""},
	"logs.yaml":   {map[string]string{"access": "GET / 200"}, `access2025030109\.log`},
}

func TestExamples(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(repository, "examples", "*.yaml"))
	paths = slices.DeleteFunc(paths, func(path string) bool { return filepath.Base(path) == "kinesis.yaml" }) // TestRealKinesisExample runs it
	if err != nil || len(paths) != len(examples) {
		t.Fatalf("the examples are %v, and %d have tests: %v", paths, len(examples), err)
	}
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			r := embeddedRig(t)
			for topic, value := range examples[name].records {
				r.kafka.CreateTopic(topic, 1)
				r.kafka.Send(&kgo.Record{Topic: topic, Value: []byte(value), Timestamp: epoch})
			}
			text, err := os.ReadFile(path)
			r.must(err)
			r.must(os.WriteFile(filepath.Join(r.dir, name), text, 0o600)) // or its ledger would be made beside the original
			env := []string{"env", "BROKERS=" + r.broker, "LAKE=" + r.sink, "LEDGER=" + r.ledger, "DATABASE=" + r.ledger}
			r.startUnder(env, "run", name, "--to", "latest").exits(0).says("1 landed, 0 rejected")
			r.startUnder(env, "audit", name).exits(0)
			if got := strings.Join(r.visibleNames(), " "); !regexp.MustCompile("^" + examples[name].files + "$").MatchString(got) {
				t.Errorf("it landed %s", got)
			}
		})
	}
}
