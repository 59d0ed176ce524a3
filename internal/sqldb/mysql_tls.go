package sqldb

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	driver "github.com/go-sql-driver/mysql"

	"github.com/weir/weir/internal/trust"
)

// sslMode is MySQL's ssl-mode. Each asks for more than those before it.
type sslMode int

const (
	sslUnset sslMode = iota
	sslDisabled
	sslPreferred
	sslRequired
	sslVerifyCA
	sslVerifyIdentity
)

// sslModes holds what each option's values mean, as folded. They are mysql's, JDBC's, MariaDB's, libpq's and the Go driver's.
var sslModes = map[string]map[string]sslMode{
	"sslmode": {
		"disabled": sslDisabled, "preferred": sslPreferred, "required": sslRequired, "verifyca": sslVerifyCA, "verifyidentity": sslVerifyIdentity,
		"disable": sslDisabled, "prefer": sslPreferred, "require": sslRequired, "trust": sslRequired, "verifyfull": sslVerifyIdentity,
	},
	"usessl":                  {"true": sslRequired, "false": sslDisabled},
	"ssl":                     {"true": sslRequired, "false": sslDisabled},
	"requiressl":              {"true": sslRequired, "false": sslUnset},
	"verifyservercertificate": {"true": sslVerifyCA, "false": sslUnset},
	"tls":                     {"true": sslVerifyIdentity, "1": sslVerifyIdentity, "false": sslDisabled, "0": sslDisabled, "skipverify": sslRequired, "preferred": sslPreferred},
}

var (
	separators = strings.NewReplacer("-", "", "_", "")
	aboutTLS   = regexp.MustCompile(`^(ssl|tls|enabledssl|enabledtls|serverssl)|(key|trust)store`)
)

func fold(word string) string { return separators.Replace(strings.ToLower(word)) }

// mysqlTLS is what a URL asks of TLS.
type mysqlTLS struct {
	mode          sslMode
	ca, cert, key string
	minVersion    uint16
}

// takeTLS removes every option about TLS, as the driver would send it to the server for a setting.
// Where they disagree, the strictest counts.
func takeTLS(options url.Values) (t mysqlTLS, _ error) {
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if sslModes[fold(name)] == nil && !aboutTLS.MatchString(fold(name)) {
			continue
		}
		for _, value := range options[name] {
			if err := t.set(name, value); err != nil {
				return t, err
			}
		}
		options.Del(name)
	}
	switch {
	case t.mode == sslDisabled:
		return mysqlTLS{mode: sslDisabled}, nil
	case t.ca != "":
		t.mode = max(t.mode, sslVerifyCA)
	case t.mode == sslVerifyCA: // the system's authorities vouch for anyone who has a name
		t.mode = sslVerifyIdentity
	}
	t.mode = cmp.Or(t.mode, sslPreferred)
	return t, nil
}

func (t *mysqlTLS) set(name, value string) error {
	if modes := sslModes[fold(name)]; modes != nil {
		mode, known := modes[fold(value)]
		if !known {
			return fmt.Errorf("the option %s cannot be %q: write ssl-mode=DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY", name, value)
		}
		t.mode = max(t.mode, mode)
		return nil
	}
	if value == "" { // a variable that was not set must not turn a check off
		return fmt.Errorf("the option %s is empty", name)
	}
	switch fold(name) {
	case "sslca", "sslrootcert":
		t.ca = value
	case "sslcert":
		t.cert = value
	case "sslkey":
		t.key = value
	case "tlsversion", "tlsversions", "enabledtlsprotocols":
		if strings.Contains(value, "1.3") && !strings.Contains(value, "1.2") {
			t.minVersion = tls.VersionTLS13
		}
	default:
		return fmt.Errorf("the option %s is not supported: TLS takes ssl-mode, and PEM files in ssl-ca, ssl-cert and ssl-key", name)
	}
	return nil
}

func (t mysqlTLS) apply(to *driver.Config, host string) error {
	if t.mode == sslDisabled {
		return nil
	}
	config := &tls.Config{ServerName: host, MinVersion: t.minVersion, InsecureSkipVerify: t.mode < sslVerifyCA}
	if err := cmp.Or(t.readAuthority(config), t.readIdentity(config)); err != nil {
		return err
	}
	if t.mode == sslVerifyCA {
		trust.AnyName(config)
	}
	to.TLS, to.AllowFallbackToPlaintext = config, t.mode == sslPreferred
	return nil
}

func (t mysqlTLS) readAuthority(into *tls.Config) error {
	if t.ca == "" {
		return nil
	}
	data, err := os.ReadFile(t.ca)
	if err != nil {
		return fmt.Errorf("ssl-ca cannot be read: %w", err)
	}
	if into.RootCAs = x509.NewCertPool(); !into.RootCAs.AppendCertsFromPEM(data) {
		return fmt.Errorf("ssl-ca: %s holds no certificate in PEM", t.ca)
	}
	return nil
}

func (t mysqlTLS) readIdentity(into *tls.Config) error {
	switch {
	case t.cert == "" && t.key == "":
		return nil
	case t.cert == "":
		return errors.New("ssl-key is given without ssl-cert")
	}
	identity, err := tls.LoadX509KeyPair(t.cert, cmp.Or(t.key, t.cert))
	if err != nil {
		return fmt.Errorf("ssl-cert and ssl-key must be a certificate and its key, in PEM and with no password: %w", err)
	}
	into.Certificates = []tls.Certificate{identity}
	return nil
}
