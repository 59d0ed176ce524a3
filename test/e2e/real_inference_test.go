//go:build services

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRealInitThenRunEqualsTheSource(t *testing.T) {
	t.Parallel()
	r := newRig(t, onDiskWithPostgres(t))
	r.createTopic(3)
	var lines strings.Builder
	for id := range 2000 {
		felt := []string{"null", "null", "3"}[id%3]
		fmt.Fprintf(&lines, `{"id":"q%d","about":{"mag":%g,"time":%d,"felt":%s,"big":%d,"place":"Añón \"%d\""},"shape":{"at":[%d,0.5]}}`+"\n",
			id, float64(id%40)/4, timeOf(id).UnixMilli(), felt, 9007199254740992+id, id, id)
	}
	r.must(os.WriteFile(filepath.Join(r.dir, "source.jsonl"), []byte(lines.String()), 0o600))
	r.weir(0, "produce", "-b", r.broker, "-t", r.topic, "source.jsonl")
	path, text := r.initJob("--sink", r.sink)
	r.requireText(text, "field: about.time")
	r.weir(0, "run", path, "--to", "latest")
	equal(r, "DuckDB's view", r.duckDB(`
		SELECT count(*), count(DISTINCT id), count(*) FILTER (l.about IS NOT DISTINCT FROM s.about AND l.shape = s.shape), count(_rescued)
		FROM 'lake/**/*.parquet' l FULL JOIN 'source.jsonl' s USING (id)`), "2000 2000 2000 0")
}

// oldAndNewFilesReadTogether asks DuckDB, and returns what to ask Spark.
func oldAndNewFilesReadTogether(t *testing.T) sparkRead {
	r := newRig(t, onHDFSWithMySQL(t))
	r.createTopic(1)
	r.set("sink.format", "parquet", "time.field", "", "sink.path", `""`)
	for _, value := range []string{
		`{"id":1,"o":{},"UserId":7}`,
		`{"id":2,"o":{"a":1},"userid":8,"l":[[1],[],null,[2,null]]}`,
		`{"id":3,"o":{"a":2,"b":[{"x":"y"}]},"l":"text"}`,
		`{"id":9007199254740993,"o":{"b":[{"z":true}]}}`,
	} {
		r.kafka.Produce(r.topic, 0, value)
		r.run()
	}
	const want = `1 None None None 7 None None {"o":{}}
2 1 None None None 8 [[1], [], None, [2, None]] None
3 2 y None None None None {"l":"text"}
9007199254740993 None None True None None None None`
	equal(r, "DuckDB's view", r.duckDB(`
		SELECT id, o.a, o.b[1].x, o.b[1].z, UserId, userid_2, l, _rescued FROM read_parquet('lake/*.parquet', union_by_name = true) ORDER BY id`), want)
	return sparkRead{
		Script: fmt.Sprintf(`create temporary view files using parquet options (path '%s', mergeSchema true);
			create temporary view together as select id, o.a, o.b[0].x as x, o.b[0].z as z, UserId, userid_2, l, _rescued from files;`, filepath.Join(r.dir, "lake")),
		Table: "together", name: "old and new files",
		want: []string{
			`{"id":1,"UserId":7,"_rescued":"{\"o\":{}}"}`, `{"id":2,"a":1,"userid_2":8,"l":[[1],[],null,[2,null]]}`,
			`{"id":3,"a":2,"x":"y","_rescued":"{\"l\":\"text\"}"}`, `{"id":9007199254740993,"z":true}`,
		},
	}
}
