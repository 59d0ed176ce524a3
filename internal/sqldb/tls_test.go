package sqldb_test

import (
	"io"
	"net"
	"net/url"
	"strings"
	"testing"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/sqldb"
)

func TestBadTLSOptionsAreRefusedBeforeConnecting(t *testing.T) {
	for address, want := range map[string]string{
		"mysql:?ssl-mode=VERIFY":                              `ssl-mode cannot be "VERIFY"`,
		"mysql:?useSSL=yes":                                   `useSSL cannot be "yes"`,
		"mysql:?useSSL=true&amp;password=" + password:         "put & between them",
		"mysql:?ssl-ca=":                                      "ssl-ca is empty",
		"mysql:?ssl-ca=absent.pem":                            "absent.pem",
		"mysql:?ssl-ca=db.go":                                 "holds no certificate",
		"mysql:?ssl-key=db.go":                                "without ssl-cert",
		"mysql:?ssl-cert=db.go":                               "a certificate and its key",
		"mysql:?ssl-crl=revoked.pem":                          "ssl-crl is not supported",
		"mysql:?trustCertificateKeyStorePassword=" + password: "PEM files in ssl-ca",
		"postgres:?sslmode=VERIFY_IDENTITY":                   "sslmode is invalid",
		"postgres:?sslmode=":                                  "sslmode is empty",
		"postgres:?sslmode=verify-full&sslmode=disable":       "given twice",
		"postgres:?sslrootcert=absent.pem":                    "absent.pem",
	} {
		u, err := url.Parse(strings.Replace(address, ":", "://me@127.0.0.1/db", 1))
		must(t, err)
		if _, err = sqldb.Open(u); !halt.Is(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
			t.Errorf("%s: got %v, want a halt that says %q and no password", address, err, want)
		}
	}
}

// The real MySQL always offers TLS.
func TestMySQLWithoutTLSHearsALoginOnlyIfTLSIsOptional(t *testing.T) {
	// Protocol 10, a version, a connection's number, a salt, and of the capabilities only PROTOCOL_41.
	const greeting = "\x12\x00\x00\x00" + "\x0a8\x00" + "\x01\x00\x00\x00" + "saltsalt\x00" + "\x00\x02"
	for options, optional := range map[string]bool{
		"": true, "sslMode=PREFERRED": true, "ssl-mode=REQUIRED": false, "useSSL=true": false, "useSSL=false&sslMode=VERIFY_CA": false,
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		heard := make(chan string, 1)
		go func() {
			defer close(heard)
			conn, err := listener.Accept()
			if listener.Close(); err != nil {
				return
			}
			defer conn.Close()
			_, _ = io.WriteString(conn, greeting)
			_ = conn.(*net.TCPConn).CloseWrite()
			said, _ := io.ReadAll(conn)
			heard <- string(said)
		}()
		err = open(t, "mysql://someone@"+listener.Addr().String()+"/db?"+options).Read(t.Context(), exec("SELECT 1"))
		if said := <-heard; strings.Contains(said, "someone") != optional {
			t.Errorf("with %q the server heard %q, and the client got %v", options, said, err)
		}
	}
}
