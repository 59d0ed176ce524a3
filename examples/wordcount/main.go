// Command wordcount counts a topic's words into a MySQL table, exactly once, however often it is killed.
//
//	CREATE TABLE words (word VARBINARY(255) PRIMARY KEY, n BIGINT NOT NULL);
//
//	BROKERS=localhost:9092 TOPIC=lines DATABASE=mysql://weir:secret@localhost/shop wordcount [-to latest]
package main

import (
	"context"
	"database/sql"
	"flag"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/weir/weir"
)

const job = `
source: {brokers: "${BROKERS}", topics: ["${TOPIC}"]}
program: batch
ledger: ${DATABASE}
commit: {every: 200ms}
`

const longestWord = 255

func count(ctx context.Context, tx *sql.Tx, records []weir.Record) error {
	counts := map[string]int{}
	for _, r := range records {
		for word := range strings.FieldsSeq(string(r.Value)) {
			counts[word[:min(len(word), longestWord)]]++
		}
	}
	for word, n := range counts {
		if _, err := tx.ExecContext(ctx, "INSERT INTO words VALUES (?, ?) ON DUPLICATE KEY UPDATE n = n + ?", word, n, n); err != nil {
			return err
		}
	}
	return nil
}

func run(to string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	j, err := weir.Parse("wordcount.yaml", []byte(job))
	if err == nil {
		_, err = j.Run(ctx, weir.Options{To: to, Handle: count})
	}
	return err
}

func main() {
	to := flag.String("to", "", "stop at this position, such as latest")
	flag.Parse()
	if err := run(*to); err != nil {
		log.Fatal(err)
	}
}
