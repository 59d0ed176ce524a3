package catalog

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

func serve(t *testing.T, handle http.HandlerFunc) *url.URL {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}
}

func TestARefusedTokenIsRenewedOrHalts(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, statusLoginExpired} {
		var logins atomic.Int32
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			switch {
			case r.URL.Path == "/v1/oauth/tokens": // with no expires_in, only a refusal ends a token
				fmt.Fprintf(w, `{"access_token":"token%d"}`, logins.Add(1))
			case r.Header.Get("Authorization") == "Bearer token2":
				fmt.Fprint(w, "{}")
			default:
				w.WriteHeader(status)
			}
		})
		if err := NewREST(job.Catalog{URL: address, Credential: "me:secret"}).Probe(t.Context()); err != nil {
			t.Errorf("with a credential, %d gives %v", status, err)
		}
		if err := NewREST(job.Catalog{URL: address, Token: "token1"}).Probe(t.Context()); !halt.Is(err) {
			t.Errorf("with a fixed token, %d gives %v, want a halt", status, err)
		}
	}
}

func TestAFailedLoginHaltsOrWaits(t *testing.T) {
	for status, halts := range map[int]bool{400: true, 401: true, 408: false, 429: false, 503: false} {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		if err := NewREST(job.Catalog{URL: address, Credential: "me:secret"}).Probe(t.Context()); err == nil || halt.Is(err) != halts {
			t.Errorf("%d gives %v, want an error with halt=%v", status, err, halts)
		}
	}
}
