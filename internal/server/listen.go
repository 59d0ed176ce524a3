// Package server supervises jobs, and answers for them over HTTP.
package server

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/net/netutil"

	"github.com/weir/weir/internal/halt"
)

const (
	requestTime    = 10 * time.Second
	replyTime      = longCallTime + 10*time.Second
	headerBytes    = 16 << 10
	maxConnections = 128

	// TokenVariable holds the token, which as a flag would show in ps.
	TokenVariable = "WEIR_TOKEN"
	shortestToken = 16
)

// Endpoint is where a process answers, and to whom.
type Endpoint struct {
	Address           string // HOST:PORT
	Token             string // empty if whoever can reach loopback may call
	CertFile, KeyFile string // empty for no TLS
}

// ParseAddress reads HOST:PORT. A bare PORT is on loopback.
func ParseAddress(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = "127.0.0.1", text
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", halt.Errorf(halt.Usage, "%q is not an address", text).Try("write HOST:PORT, as in 127.0.0.1:8080, or :8080 for every interface")
	}
	return net.JoinHostPort(host, port), nil
}

// exposed reports whether other machines could call with no token.
func (e Endpoint) exposed() bool { return e.Token == "" && !isLoopback(e.Address) }

// Listener is an endpoint that has its port, and does not answer yet.
type Listener struct {
	Endpoint
	URL string

	inner net.Listener
	log   *slog.Logger
}

// Listen takes the port. Unless needsToken, an exposed endpoint is allowed, and serves only the probes.
func (e Endpoint) Listen(needsToken bool, log *slog.Logger) (*Listener, error) {
	const fix = "set " + TokenVariable + " to a secret, such as openssl rand -hex 24 prints"
	if e.Token != "" && len(e.Token) < shortestToken {
		return nil, halt.Errorf(halt.Usage, "%s has fewer than %d characters", TokenVariable, shortestToken).Try(fix)
	} else if needsToken && e.exposed() {
		return nil, halt.Errorf(halt.Usage, "other machines can reach %s, so it needs a token", e.Address).Try(fix)
	}
	var secure *tls.Config
	if e.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(e.CertFile, e.KeyFile)
		if err != nil {
			return nil, halt.Errorf(halt.Usage, "--tls-cert and --tls-key: %w", err).Try("name two PEM files, the key without a password")
		}
		secure = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	inner, err := net.Listen("tcp", e.Address)
	if err != nil {
		return nil, halt.Errorf(halt.Failed, "cannot listen: %w", err).Try("choose another address with --listen")
	}
	l := &Listener{e, "http://" + inner.Addr().String(), netutil.LimitListener(inner, maxConnections), log}
	if secure != nil {
		l.URL, l.inner = "https://"+inner.Addr().String(), tls.NewListener(l.inner, secure)
	} else if e.Token != "" && !isLoopback(e.Address) {
		log.Warn("the token and the records cross the network unencrypted, unless a proxy has TLS; see --tls-cert")
	}
	return l, nil
}

// Close gives up the port, and stops any answering.
func (l *Listener) Close() { _ = l.inner.Close() }

func (l *Listener) serve(routes http.Handler) {
	s := &http.Server{
		Handler: withSafeHeaders(routes), ReadTimeout: requestTime, WriteTimeout: replyTime, MaxHeaderBytes: headerBytes,
		ErrorLog: slog.NewLogLogger(l.log.Handler(), slog.LevelDebug),
	}
	l.log.Info("listening", "url", l.URL)
	go func() {
		if err := s.Serve(l.inner); !errors.Is(err, net.ErrClosed) {
			l.log.Error("no longer listening", "error", err)
		}
		_ = s.Close()
	}()
}
