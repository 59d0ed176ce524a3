package hdfs

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/kerberos"
)

const (
	authenticationKey = "hadoop.security.authentication"
	principalKey      = "dfs.namenode.kerberos.principal"
	rpcProtectionKey  = "hadoop.rpc.protection"
	dataProtectionKey = "dfs.data.transfer.protection"

	confFix = "set HADOOP_CONF_DIR to a folder that holds the cluster's own core-site.xml and hdfs-site.xml"
)

// protection is SASL's quality of protection. Each includes those before it.
type protection int

const (
	unprotected protection = iota
	authentication
	integrity
	privacy
)

var protectionNames = []string{"", "authentication", "integrity", "privacy"}

func (p protection) String() string { return protectionNames[p] }

// security is how to get in to a cluster that has Kerberos.
type security struct {
	login     *kerberos.Login
	principal string     // the namenodes', which may hold _HOST
	rpc, data protection // the least that will do
	encrypted bool       // even on a datanode's privileged port
}

// security returns nil for a cluster with simple authentication.
func (c config) security(as job.Kerberos) (*security, error) {
	secure, err := setting(c, authenticationKey, "simple", parseAuthentication)
	switch {
	case err != nil || !secure && as == job.Kerberos{}:
		return nil, err
	case !secure:
		return nil, halt.Errorf(halt.Usage, "sink.kerberos is set, but in Hadoop's configuration %s is not kerberos", authenticationKey).Try(confFix)
	case c.get(principalKey) == "":
		return nil, halt.Errorf(halt.Usage, "Hadoop's configuration asks for Kerberos, but has no %s", principalKey).Try(confFix)
	}
	s := &security{principal: c.get(principalKey)}
	var errs [4]error
	s.rpc, errs[0] = setting(c, rpcProtectionKey, "authentication", parseProtection)
	s.data, errs[1] = setting(c, dataProtectionKey, "", parseProtection)
	s.encrypted, errs[2] = setting(c, "dfs.encrypt.data.transfer", "false", parseBool)
	s.login, errs[3] = newLogin(as)
	return s, errors.Join(errs[:]...)
}

func newLogin(as job.Kerberos) (*kerberos.Login, error) {
	realms, err := kerberos.ReadRealms("")
	if err != nil {
		return nil, halt.Errorf(halt.Usage, "HDFS needs a Kerberos configuration: %w", err).Try("name the cluster's krb5.conf in KRB5_CONFIG")
	}
	if as.Keytab == "" {
		return realms.FromCache(as.Principal, ""), nil
	}
	login, err := realms.FromKeytab(as.Principal, as.Keytab)
	if err != nil {
		return nil, halt.Errorf(halt.Usage, "sink.kerberos.keytab cannot be used: %w", err).Try("correct sink.kerberos; klist -k KEYTAB shows what a keytab holds")
	}
	return login, nil
}

func parseAuthentication(text string) (secure bool, _ error) {
	if text != "simple" && text != "kerberos" {
		return false, errors.New("it must be simple or kerberos")
	}
	return text == "kerberos", nil
}

// parseProtection returns the weakest of a list, since a server may choose any of them.
func parseProtection(text string) (weakest protection, _ error) {
	for _, name := range strings.Fields(strings.ReplaceAll(text, ",", " ")) {
		p := protection(slices.Index(protectionNames, name))
		if p < 0 {
			return 0, errors.New("it must list authentication, integrity or privacy")
		}
		if weakest == unprotected || p < weakest {
			weakest = p
		}
	}
	return weakest, nil
}

// ticket returns one for the namenode at address. For _HOST Hadoop takes the host's full name, which a
// short name, an alias or an address is not: so if the KDC refuses the name as given, DNS is asked.
func (s *security) ticket(ctx context.Context, address string) (*kerberos.Ticket, error) {
	named := func(host string) string {
		return strings.Replace(s.principal, "/_HOST", "/"+strings.ToLower(strings.TrimSuffix(host, ".")), 1)
	}
	host, _, _ := net.SplitHostPort(address)
	ticket, err := s.login.Ticket(ctx, named(host))
	if errors.Is(err, kerberos.ErrUnknownService) {
		return s.login.Ticket(ctx, named(fullName(ctx, host)))
	}
	return ticket, err
}

// fullName returns the name that host's address leads back to, or else host.
func fullName(ctx context.Context, host string) string {
	if addresses, _ := net.DefaultResolver.LookupHost(ctx, host); len(addresses) > 0 {
		if names, _ := net.DefaultResolver.LookupAddr(ctx, addresses[0]); len(names) > 0 {
			return names[0]
		}
	}
	return host
}
