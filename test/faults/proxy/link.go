package proxy

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

const chunkSize = 256 << 10

// link is one forwarded connection.
type link struct {
	client, server *net.TCPConn
	silent         atomic.Bool
	sent           map[*trap]int // how many of each trap's requests; under the proxy's lock
}

func (p *Proxy) serve(client *net.TCPConn, target string) {
	server, err := net.Dial("tcp", target)
	if err != nil {
		reset(client)
		return
	}
	l := &link{client: client, server: server.(*net.TCPConn), sent: map[*trap]int{}}
	p.locked(func() {
		if p.links[l] = true; p.refusals > 0 {
			l.reset()
		}
	})
	var pumps sync.WaitGroup
	pumps.Go(func() { p.pump(l, l.client, l.server, func(chunk []byte) { p.noteRequest(l, chunk) }) })
	pumps.Go(func() { p.pump(l, l.server, l.client, func([]byte) { p.springTrap(l) }) })
	pumps.Wait()
	client.Close()
	server.Close()
	p.locked(func() { delete(p.links, l) })
}

func (p *Proxy) pump(l *link, from, to *net.TCPConn, see func([]byte)) {
	chunk := make([]byte, chunkSize)
	for {
		n, err := from.Read(chunk)
		if err != nil {
			if !l.silent.Load() {
				to.Close()
			}
			return
		}
		var delay time.Duration
		p.locked(func() { delay = p.delay })
		if time.Sleep(delay); !l.silent.Load() {
			see(chunk[:n])
		}
		if !l.silent.Load() { // a trap may just have silenced it
			_, _ = to.Write(chunk[:n]) // the other pump's read meets the same error
		}
	}
}

// noteRequest misses a text that two reads divide. Its trap then waits for the next.
func (p *Proxy) noteRequest(l *link, chunk []byte) {
	p.locked(func() {
		for t := range p.traps {
			if next := l.sent[t]; next < len(t.requests) && bytes.Contains(chunk, []byte(t.requests[next])) {
				l.sent[t]++
			}
		}
	})
}

// springTrap springs one at most, or a single lost reply could count as several faults.
func (p *Proxy) springTrap(l *link) {
	var sprung *trap
	p.locked(func() {
		for t := range p.traps {
			if l.sent[t] != len(t.requests) {
				continue
			}
			if delete(l.sent, t); sprung == nil {
				sprung = t
				delete(p.traps, t)
			}
		}
	})
	if sprung != nil {
		sprung.act()
		close(sprung.done)
	}
}

func (l *link) reset() {
	reset(l.client)
	reset(l.server)
}

func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0) // it fails only if the connection is closed already
	conn.Close()
}
