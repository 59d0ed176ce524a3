//go:build services

// Package library_test uses Weir as another module does.
package library_test

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"

	"github.com/weir/weir"
	"github.com/weir/weir/test/kafkatest"
	"github.com/weir/weir/test/realsvc"
)

const module = "github.com/weir/weir"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// buildApart builds the example in a module of its own, with the versions that this one uses.
func buildApart(t *testing.T) string {
	dir, root := t.TempDir(), must(filepath.Abs("../.."))
	read := func(name string) string { return string(must(os.ReadFile(filepath.Join(root, name)))) }
	for name, text := range map[string]string{
		"main.go": read("examples/wordcount/main.go"), "go.sum": read("go.sum"),
		"go.mod": strings.Replace(read("go.mod"), module, "example.com/wordcount", 1) + fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root),
	} {
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	build := exec.Command("go", "build", "-o", "wordcount")
	build.Dir = dir
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return filepath.Join(dir, "wordcount")
}

func TestRealWordCountsAreExactThroughKills(t *testing.T) {
	program, database := buildApart(t), must(url.Parse(realsvc.MySQL(t)))
	password, _ := database.User.Password()
	db := must(sql.Open("mysql", fmt.Sprintf("%s:%s@tcp(%s)%s", database.User.Username(), password, database.Host, database.Path)))
	defer db.Close()
	must(db.Exec("CREATE TABLE words (word VARBINARY(255) PRIMARY KEY, n BIGINT NOT NULL)"))
	kafka := kafkatest.Connect(t, []string{realsvc.Kafka(t)})
	topic, random, want := kafka.Topic(3), rand.New(rand.NewPCG(1, 2)), map[string]int{}
	produce := func() {
		lines := make([]string, 100)
		for i := range 5 * len(lines) {
			word := fmt.Sprint("w", random.IntN(200))
			lines[i/5], want[word] = lines[i/5]+" "+word, want[word]+1
		}
		kafka.Produce(topic, random.Int32N(3), lines...)
	}
	command := func(args ...string) *exec.Cmd {
		c := exec.CommandContext(t.Context(), program, args...)
		c.Dir, c.Env = t.TempDir(), append(os.Environ(), "BROKERS="+realsvc.Kafka(t), "TOPIC="+topic, "DATABASE="+database.String())
		return c
	}
	counted := func() (n int) {
		must(0, db.QueryRow("SELECT coalesce(sum(n), 0) FROM words").Scan(&n))
		return n
	}
	for kill := range 20 {
		worker, before := command(), counted()
		must(0, worker.Start())
		// Each kill comes after a commit of its own worker, and at some point in the next.
		for deadline := time.Now().Add(2 * time.Minute); counted() == before; time.Sleep(30 * time.Millisecond) {
			if produce(); time.Now().After(deadline) {
				t.Fatalf("worker %d committed nothing", kill)
			}
		}
		produce()
		time.Sleep(time.Duration(random.IntN(250)) * time.Millisecond)
		must(0, worker.Process.Kill())
		if err := worker.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
			t.Fatalf("worker %d ended by itself: %v", kill, err)
		}
	}
	if output, err := command("-to", "latest").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	got, rows := map[string]int{}, must(db.Query("SELECT word, n FROM words"))
	defer rows.Close()
	for rows.Next() {
		var word string
		var n int
		must(0, rows.Scan(&word, &n))
		got[word] = n
	}
	if rows.Err() != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v\nwant %v", got, rows.Err(), want)
	}
}

func TestRealABatchComesAgainAfterItsConnectionIsLost(t *testing.T) {
	kafka := kafkatest.Connect(t, []string{realsvc.Kafka(t)})
	topic, calls := kafka.Topic(1), 0
	kafka.Produce(topic, 0, "a")
	text := fmt.Sprintf("source: {brokers: %q, topics: [%s]}\nprogram: batch\nledger: %q", realsvc.Kafka(t), topic, realsvc.MySQL(t))
	totals, err := must(weir.Parse("job.yaml", []byte(text))).Run(t.Context(), weir.Options{To: "latest", Handle: func(ctx context.Context, tx *sql.Tx, _ []weir.Record) (err error) {
		if calls++; calls == 1 {
			_, _ = tx.ExecContext(ctx, "KILL CONNECTION_ID()") // its own, which may or may not answer first
			_, err = tx.ExecContext(ctx, "DO 1")
		}
		return err
	}})
	if err != nil || totals.Landed != 1 || calls != 2 {
		t.Errorf("got %+v and %v, after %d calls", totals, err, calls)
	}
}
