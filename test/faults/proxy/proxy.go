// Package proxy forwards TCP connections, and spoils them on request.
package proxy

import (
	"context"
	"net"
	"sync"
	"time"
)

// Proxy stands for the network between a client and one service, which may have several ports.
// The zero value is ready for Forward.
type Proxy struct {
	mu        sync.Mutex
	listeners []net.Listener
	links     map[*link]bool
	traps     map[*trap]bool
	refusals  int           // calls of Refuse that have not ended
	delay     time.Duration // the sum over calls of Delay that have not ended
}

// Forward passes connections to target, and returns the address at which it listens.
func (p *Proxy) Forward(address, target string) (string, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return "", err
	}
	p.locked(func() {
		if p.links == nil {
			p.links, p.traps = map[*link]bool{}, map[*trap]bool{}
		}
		p.listeners = append(p.listeners, listener)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client.(*net.TCPConn), target)
		}
	}()
	return listener.Addr().String(), nil
}

// Close stops listening, and resets every connection.
func (p *Proxy) Close() {
	p.locked(func() {
		for _, listener := range p.listeners {
			listener.Close()
		}
	})
	p.Refuse()
}

// Refuse resets every connection, and each new one until end is called.
func (p *Proxy) Refuse() (end func()) {
	p.locked(func() {
		p.refusals++
		for l := range p.links {
			l.reset()
		}
	})
	return func() { p.locked(func() { p.refusals-- }) }
}

// Delay holds up all that is sent either way, until end is called.
func (p *Proxy) Delay(by time.Duration) (end func()) {
	p.locked(func() { p.delay += by })
	return func() { p.locked(func() { p.delay -= by }) }
}

// Silence makes the open connections carry nothing ever again, not even their
// end, as when a firewall forgets them. New ones work.
func (p *Proxy) Silence() {
	p.locked(func() {
		for l := range p.links {
			l.silent.Store(true)
		}
	})
}

// trap is a call of AtReply that is waiting.
type trap struct {
	requests []string
	act      func()
	done     chan struct{}
}

// AtReply waits until one connection has sent each of the texts in turn, and the server has answered the last.
// It then calls act, before the client gets that answer. With no texts, any answer will do.
func (p *Proxy) AtReply(ctx context.Context, requests []string, act func()) error {
	t := &trap{requests, act, make(chan struct{})}
	p.locked(func() { p.traps[t] = true })
	select {
	case <-t.done:
		return nil
	case <-ctx.Done():
		p.locked(func() { delete(p.traps, t) })
		return context.Cause(ctx)
	}
}

func (p *Proxy) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}
