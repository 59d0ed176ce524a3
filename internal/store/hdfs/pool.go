package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"sync"
)

// maxIdle bounds the sessions kept between calls. Each costs the namenode a call a second.
const maxIdle = 4

// pool lends each call a session of its own. The client serialises its calls
// and takes no contexts, so a shared one could be neither fast nor interrupted.
type pool struct {
	cluster *cluster

	mu     sync.Mutex
	idle   []*session
	closed bool
}

// use calls act on a session with the active namenode.
func (p *pool) use(ctx context.Context, act func(*session) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	err = s.run(ctx, act)
	if err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) {
		p.release(s)
	} else {
		s.close()
	}
	return err
}

// acquire probes an idle session first, so that a restart or failover since its last call fails nobody.
func (p *pool) acquire(ctx context.Context) (*session, error) {
	if s := p.takeIdle(); s != nil {
		err := s.run(ctx, (*session).probe)
		if err == nil {
			return s, nil
		}
		s.close()
		if ctx.Err() != nil {
			return nil, err
		}
		p.dropIdle() // the others would each take as long to fail
	}
	return p.connect(ctx)
}

// connect asks all the namenodes at once, so that a silent one delays nobody.
func (p *pool) connect(ctx context.Context) (*session, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		group    sync.WaitGroup
		active   = make(chan *session, 1)
		failures = make(errorList, len(p.cluster.namenodes))
	)
	for i, address := range p.cluster.namenodes {
		group.Go(func() {
			s := newSession(p.cluster, address)
			if failures[i] = s.run(ctx, (*session).start); failures[i] != nil {
				s.close()
				return
			}
			select {
			case active <- s:
				cancel()
			default:
				s.close()
			}
		})
	}
	group.Wait()
	if len(active) == 0 {
		return nil, failures
	}
	return <-active, nil
}

func (p *pool) takeIdle() *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	s := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return s
}

func (p *pool) release(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle) == maxIdle || s.life.Err() != nil {
		s.close()
		return
	}
	p.idle = append(p.idle, s)
}

func (p *pool) dropIdle() {
	for s := p.takeIdle(); s != nil; s = p.takeIdle() {
		s.close()
	}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.dropIdle()
}

// errorList is errors.Join on one line, for the log's sake.
type errorList []error

// Error gives a cause once if neighbours share it, as they do a failed login.
func (l errorList) Error() string {
	var text strings.Builder
	for i, err := range l {
		this, isFault := errors.AsType[*fault](err)
		if isFault && i+1 < len(l) && strings.HasSuffix(l[i+1].Error(), ": "+this.cause.Error()) {
			text.WriteString(this.who + " and ")
		} else {
			text.WriteString(err.Error() + "\n")
		}
	}
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", "; ")
}

func (l errorList) Unwrap() []error { return l }
