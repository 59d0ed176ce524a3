package main

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weir/weir/bench/must"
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
			must.Get(s.DB.Exec("SET GLOBAL local_infile = 1"))
			must.Get(s.DB.Exec("LOAD DATA LOCAL INFILE '" + file + "' INTO TABLE events"))
		}, []string{"SET GLOBAL local_infile = 1", "SET GLOBAL local_infile = 0"}},
	"postgres": {scratch.Postgres, `"`,
		func(s space, file string) {
			ctx := context.Background()
			conn, rows := must.Get(pgconn.Connect(ctx, s.URL.String()+"?TimeZone=UTC")), must.Get(os.Open(file))
			must.Get(conn.CopyFrom(ctx, rows, "COPY events FROM STDIN"))
			must.Do(rows.Close())
			must.Do(conn.Close(ctx))
		}, []string{""}},
	"sqlite": {scratch.SQLite, `"`, nil, nil},
}

func (d database) quoted(name string) string { return d.quote + name + d.quote }

type space struct{ *scratch.Space }

func (d database) scratch() space { return space{must.Get(d.New())} }

// ask returns a query's one row.
func (s space) ask(query string) string {
	rows := must.Get(s.DB.Query(query))
	defer rows.Close()
	texts := make([]string, len(must.Get(rows.Columns())))
	places := make([]any, len(texts))
	for i := range texts {
		places[i] = &texts[i]
	}
	rows.Next()
	must.Do(rows.Scan(places...))
	must.Do(rows.Err())
	return strings.Join(texts, " ")
}

func (s space) require(query, want string) {
	if got := s.ask(query); got != want {
		log.Fatalf("%s gives %s, and should give %s", query, got, want)
	}
}
