package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

func isLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

func withSafeHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// ownHost refuses a name that someone has pointed at loopback. With a token any name will do, since their page lacks it.
func (e Endpoint) ownHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if e.exposed() || e.Token == "" && !isLoopback(r.Host) {
			refuse(w, http.StatusForbidden, Trouble{Reason: "without a token, Weir answers only on and at localhost", Next: "start it with " + TokenVariable + " set"})
			return
		}
		next.ServeHTTP(w, r)
	})
}

// private lets through only callers that have any token, and are no other site's page.
func (e Endpoint) private(next http.Handler) http.Handler {
	var origins http.CrossOriginProtection
	wanted := sha256.Sum256([]byte(e.Token))
	return e.ownHost(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given := sha256.Sum256([]byte(strings.TrimSpace(token)))
		switch {
		// The library lets any GET through, and a sample is work even if its page cannot read it.
		case origins.Check(r) != nil || slices.Contains([]string{"cross-site", "same-site"}, r.Header.Get("Sec-Fetch-Site")):
			refuse(w, http.StatusForbidden, Trouble{Reason: "other sites' pages may not call Weir"})
		case e.Token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(given[:], wanted[:]) != 1):
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, Trouble{Reason: "the token is missing or wrong", Next: "send the header Authorization: Bearer TOKEN"})
		default:
			next.ServeHTTP(w, r)
		}
	}))
}
