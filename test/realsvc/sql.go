package realsvc

import (
	"context"
	"database/sql"
	"net/url"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
)

const statementTimeout = time.Minute

// MySQL returns the URL of an empty database, which is dropped when the test ends.
func MySQL(t testing.TB) string {
	t.Helper()
	server := address(t, "WEIR_TEST_MYSQL")
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User = "tcp", server.Host, server.User.Username()
	config.Passwd, _ = server.User.Password()
	return freshDatabase(t, server, "mysql", config.FormatDSN(), "")
}

// Postgres returns the URL of an empty database, which is dropped when the test ends.
func Postgres(t testing.TB) string {
	t.Helper()
	server := address(t, "WEIR_TEST_POSTGRES")
	// A killed process's sessions can outlive the test.
	return freshDatabase(t, server, "pgx", server.String(), " WITH (FORCE)")
}

// MySQLCertificates returns a folder of PEM files: ca.pem, the authority of the server's certificate, which
// names only localhost; client.pem and client.key, which it also signed; and stranger.pem and stranger.key, which it did not.
func MySQLCertificates(t testing.TB) string {
	t.Helper()
	return variable(t, "WEIR_TEST_MYSQL_TLS")
}

// PostgresCertificates is like MySQLCertificates. The user "certified", once made, logs in only with client.pem.
func PostgresCertificates(t testing.TB) string {
	t.Helper()
	return variable(t, "WEIR_TEST_POSTGRES_TLS")
}

func freshDatabase(t testing.TB, server *url.URL, driver, dsn, dropOptions string) string {
	t.Helper()
	name := freshName()
	execute(t, driver, dsn, "CREATE DATABASE "+name)
	t.Cleanup(func() { execute(t, driver, dsn, "DROP DATABASE IF EXISTS "+name+dropOptions) })
	database := *server
	database.Path = "/" + name
	return database.String()
}

func execute(t testing.TB, driver, dsn, statement string) {
	t.Helper()
	db, err := sql.Open(driver, dsn)
	must(t, statement, err)
	defer db.Close()
	// The test's own context has ended by the time that cleanups run.
	ctx, cancel := context.WithTimeout(context.Background(), statementTimeout)
	defer cancel()
	_, err = db.ExecContext(ctx, statement)
	must(t, statement, err)
}
