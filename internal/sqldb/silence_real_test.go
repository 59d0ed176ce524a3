//go:build services

package sqldb_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/test/faults/proxy"
	"github.com/weir/weir/test/realsvc"
)

// Were the connection given a whole transaction's time, the error would be that deadline's.
func TestRealSilentConnectionIsGivenUp(t *testing.T) {
	for name, c := range map[string]struct {
		fresh func(testing.TB) string
		idle  time.Duration
	}{"mysql": {realsvc.MySQL, 0}, "postgres": {realsvc.Postgres, 0}, "postgres, which pings": {realsvc.Postgres, 2 * time.Second}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, err := url.Parse(c.fresh(t))
			must(t, err)
			var route proxy.Proxy
			t.Cleanup(route.Close)
			u.Host, err = route.Forward("127.0.0.1:0", u.Host)
			must(t, err)
			db := migrated(t, u.String())
			must(t, db.Write(t.Context(), raise("a")))
			route.Silence()
			time.Sleep(c.idle)
			if err = db.Write(t.Context(), raise("A")); err != nil && strings.Contains(err.Error(), "no answer for 10s") {
				err = db.Write(t.Context(), raise("A"))
			}
			must(t, err)
			requireCounters(t, db, 1, 1)
		})
	}
}
