// Package server answers over HTTP for the jobs that a process runs.
package server

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/weir/weir/internal/halt"
)

const (
	requestTime = 10 * time.Second
	replyTime   = 30 * time.Second
	headerBytes = 16 << 10
)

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

// Listen serves routes in the background, until stop is called.
func Listen(address string, routes http.Handler, log *slog.Logger) (stop func(), err error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, halt.Errorf(halt.Failed, "cannot listen: %w", err).Try("choose another address with --listen")
	}
	s := &http.Server{
		Handler: routes, ReadTimeout: requestTime, WriteTimeout: replyTime, MaxHeaderBytes: headerBytes,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	log.Info("listening", "url", "http://"+listener.Addr().String())
	go func() {
		if err := s.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("no longer listening", "error", err)
		}
	}()
	return func() { _ = s.Close() }, nil
}
