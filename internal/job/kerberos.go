package job

import (
	"regexp"
	"strings"
)

// Kerberos says who Weir is to a secure HDFS. With no keytab, the user's ticket cache does.
type Kerberos struct {
	Principal string
	Keytab    string // a whole path
}

var principalName = regexp.MustCompile(`^[^\s@:=]+(@[^\s@:=/]+)?$`)

func kerberosKeys(k *Kerberos, dir string) table {
	keytab := func(v value) (string, error) {
		v.text = strings.TrimPrefix(v.text, "FILE:")
		return parseFile(v, dir)
	}
	return table{
		"sink.kerberos.principal": into(&k.Principal, matching(principalName, "a principal", "write NAME@REALM, as klist shows it")),
		"sink.kerberos.keytab":    into(&k.Keytab, keytab),
	}
}

func (s *Sink) checkKerberos(given settings) error {
	if s.Kerberos != (Kerberos{}) && s.URL.Scheme != "hdfs" {
		return given["sink.kerberos"].errorf("sink.kerberos has no use unless rows go to HDFS").Try("remove it; Kafka's login belongs in source.properties")
	}
	return nil
}
