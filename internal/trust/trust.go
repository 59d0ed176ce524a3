// Package trust has the way of checking a server that Kafka's and MySQL's clients offer and Go's TLS does not.
package trust

import (
	"crypto/tls"
	"crypto/x509"
)

// AnyName makes config check all that it would of a server's certificate, but for the host's name.
func AnyName(config *tls.Config) {
	roots := config.RootCAs
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		chain := state.PeerCertificates
		if _, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: Pool(chain[1:])}); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
		}
		return nil
	}
}

// Pool returns a pool of just these certificates.
func Pool(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}
