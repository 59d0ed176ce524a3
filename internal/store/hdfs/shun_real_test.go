//go:build services

package hdfs

import (
	"context"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/test/realsvc"
)

// The cluster has one datanode, so the namenode can only refuse a block that is kept from it. The fault run has three.
func TestRealDeadDatanodeIsShunnedUntilItIsBack(t *testing.T) {
	s := openStore(t, realsvc.HDFS(t), nil)
	var nodes []datanode
	err := s.do(t.Context(), "create", "", func(c *session, dir string) error {
		writer := must(c.client.CreateFile(dir+"/first", 1, 1<<20, 0o644))
		must(writer.Write([]byte("x")))
		nodes = s.cluster.pipeline(writer)
		return c.complete(writer)
	})
	if err != nil || len(nodes) != 1 {
		t.Fatalf("the pipeline is %v, %v", nodes, err)
	}
	victim, living := nodes[0].address, datanode{address: serve(t, staySilent)}
	nobody := deadAddress()
	var back atomic.Bool
	s.cluster.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if address == victim && !back.Load() {
			address = nobody
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}

	if dead := s.cluster.shunDead(t.Context(), []datanode{nodes[0], nodes[0]}); dead != nil {
		t.Errorf("with none in reach, it shuns %v", dead)
	}
	if dead := s.cluster.shunDead(t.Context(), []datanode{living, nodes[0]}); !slices.Equal(dead, []string{victim}) {
		t.Fatalf("it shuns %v, want %s", dead, victim)
	}
	wantError(t, s.Create(t.Context(), "kept-from-it", strings.NewReader("x")), false, "1 node(s) are excluded")

	back.Store(true)
	s.cluster.shunned.nodes[victim].checked = time.Time{}
	for len(s.cluster.exclusions()) > 0 {
		time.Sleep(10 * time.Millisecond)
	}
	put(t, s, "after", []byte("x"))
}
