//go:build services

package sqldb_test

import (
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/weir/weir/internal/sqldb"
	"github.com/weir/weir/test/realsvc"
)

const (
	named, unnamed      = "localhost", "127.0.0.1" // by the servers' certificates
	encrypted, bare     = "encrypted", "in the clear"
	untrusted, misnamed = "server's authority", "use a name that the certificate has"
)

// tlsCase is a way to connect, in whose options @ is the folder of certificates, and part of what comes of it.
type tlsCase struct{ host, options, want string }

// tlsServer knows how to ask a server for the cipher of the connection that asks.
type tlsServer struct{ address, certificates, cipher string }

func (s tlsServer) try(t *testing.T, user string, cases []tlsCase) {
	t.Helper()
	for _, c := range cases {
		u, err := url.Parse(s.address)
		must(t, err)
		u.User, u.Host = url.User(user), net.JoinHostPort(c.host, u.Port())
		u.RawQuery = strings.ReplaceAll(c.options, "@", s.certificates+"/")
		if got := s.connect(t, u.String()); !strings.Contains(got, c.want) {
			t.Errorf("%s@%s?%s: got %q, want %q", user, c.host, c.options, got, c.want)
		}
	}
}

func (s tlsServer) connect(t *testing.T, address string) string {
	db, cipher := open(t, address), ""
	defer db.Close()
	err := db.Read(t.Context(), func(tx *sqldb.Tx) error {
		_, err := tx.Row(s.cipher, nil, &cipher)
		return err
	})
	switch {
	case err != nil:
		return err.Error()
	case cipher == "":
		return bare
	default:
		return encrypted
	}
}

func (s tlsServer) addUser(t *testing.T, drop string, create ...string) {
	db := open(t, s.address)
	for _, statement := range append([]string{drop}, create...) {
		must(t, db.Write(t.Context(), exec(statement)))
	}
}

func TestRealMySQLOverTLS(t *testing.T) {
	s := tlsServer{realsvc.MySQL(t), realsvc.MySQLCertificates(t), "SELECT variable_value FROM performance_schema.session_status WHERE variable_name = 'Ssl_cipher'"}
	s.try(t, "root", []tlsCase{
		{unnamed, "", encrypted},
		{unnamed, "ssl-mode=DISABLED", bare},
		{unnamed, "useSSL=false&allowPublicKeyRetrieval=true", bare},
		{unnamed, "ssl-mode=REQUIRED", encrypted},
		{unnamed, "useSSL=true&requireSSL=true&verifyServerCertificate=false&enabledTLSProtocols=TLSv1.2", encrypted},
		{unnamed, "tls=skip-verify", encrypted},
		{unnamed, "sslMode=VERIFY_CA&ssl-ca=@ca.pem", encrypted},
		{named, "ssl_mode=verify_identity&ssl_ca=@ca.pem", encrypted},
		{named, "sslmode=verify-full&sslrootcert=@ca.pem", encrypted},
		{named, "ssl-ca=@stranger.pem", untrusted},
		{named, "ssl-mode=REQUIRED&ssl-ca=@stranger.pem", untrusted},
		{named, "ssl-mode=VERIFY_IDENTITY&ssl-ca=@stranger.pem", untrusted},
		{named, "useSSL=true&verifyServerCertificate=true", untrusted},
		{named, "tls=true", untrusted},
		{unnamed, "sslMode=VERIFY_IDENTITY&ssl-ca=@ca.pem", misnamed},
	})
	s.addUser(t, "DROP USER IF EXISTS certified", "CREATE USER certified REQUIRE X509", "GRANT SELECT ON *.* TO certified")
	s.try(t, "certified", []tlsCase{
		{named, "ssl-ca=@ca.pem&ssl-cert=@client.pem&ssl-key=@client.key", encrypted},
		{named, "ssl-ca=@ca.pem", "Access denied"},
	})
}

func TestRealPostgresOverTLS(t *testing.T) {
	s := tlsServer{realsvc.Postgres(t), realsvc.PostgresCertificates(t), "SELECT coalesce(cipher, '') FROM pg_stat_ssl WHERE pid = pg_backend_pid()"}
	s.try(t, "postgres", []tlsCase{
		{unnamed, "", encrypted},
		{unnamed, "sslmode=disable", bare},
		{unnamed, "sslmode=require", encrypted},
		{unnamed, "ssl=true", encrypted},
		{unnamed, "sslmode=verify-ca&sslrootcert=@ca.pem", encrypted},
		{named, "sslmode=verify-full&sslrootcert=@ca.pem", encrypted},
		{named, "sslrootcert=@stranger.pem", untrusted},
		{named, "ssl=true&sslrootcert=@stranger.pem", untrusted},
		{named, "sslmode=verify-full&sslrootcert=@stranger.pem", untrusted},
		{named, "sslrootcert=system", untrusted},
		{named, "sslmode=verify-full&ssl=true", untrusted},
		{unnamed, "sslmode=verify-full&ssl=true&sslrootcert=@ca.pem", misnamed},
		{unnamed, "sslmode=verify-full&sslrootcert=@ca.pem", misnamed},
	})
	s.addUser(t, "DROP ROLE IF EXISTS certified", "CREATE ROLE certified LOGIN")
	s.try(t, "certified", []tlsCase{
		{named, "sslrootcert=@ca.pem&sslcert=@client.pem&sslkey=@client.key", encrypted},
		{named, "sslrootcert=@ca.pem", "requires a valid client certificate"},
	})
	t.Setenv("PGSSLMODE", "verify-full")
	s.try(t, "postgres", []tlsCase{{unnamed, "sslrootcert=@ca.pem", misnamed}})
}
