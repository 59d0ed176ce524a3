package main

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weir/weir/bench/scratch"
)

type database struct {
	*scratch.Kind
	quote    string
	bulkLoad func(s space, file string)
	settings []string // under each of which appends are measured
}

var databases = map[string]database{
	"mysql": {scratch.MySQL, "`",
		func(s space, file string) {
			mysql.RegisterLocalFile(file)
			must(s.DB.Exec("SET GLOBAL local_infile = 1"))
			must(s.DB.Exec("LOAD DATA LOCAL INFILE '" + file + "' INTO TABLE events"))
		}, []string{"SET GLOBAL local_infile = 1", "SET GLOBAL local_infile = 0"}},
	"postgres": {scratch.Postgres, `"`,
		func(s space, file string) {
			ctx := context.Background()
			conn, rows := must(pgconn.Connect(ctx, s.URL.String()+"?TimeZone=UTC")), must(os.Open(file))
			must(conn.CopyFrom(ctx, rows, "COPY events FROM STDIN"))
			check(rows.Close())
			check(conn.Close(ctx))
		}, []string{""}},
	"sqlite": {scratch.SQLite, `"`, nil, nil},
}

func (d database) quoted(name string) string { return d.quote + name + d.quote }

type space struct{ *scratch.Space }

func (d database) scratch() space { return space{must(d.New())} }

// ask returns a query's one row.
func (s space) ask(query string) string {
	rows := must(s.DB.Query(query))
	defer rows.Close()
	texts := make([]string, len(must(rows.Columns())))
	places := make([]any, len(texts))
	for i := range texts {
		places[i] = &texts[i]
	}
	rows.Next()
	check(rows.Scan(places...))
	check(rows.Err())
	return strings.Join(texts, " ")
}

func (s space) require(query, want string) {
	if got := s.ask(query); got != want {
		log.Fatalf("%s gives %s, and should give %s", query, got, want)
	}
}
