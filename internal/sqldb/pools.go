package sqldb

import (
	"net/url"
	"sync"
)

// sharedPoolSize is within the servers' default limits, and more than several stuck jobs can hold.
const sharedPoolSize = 32

// Pools lets the jobs of one process share their connections to each database. The zero value is ready.
type Pools struct {
	mutex sync.Mutex
	open  map[string]*shared // by URL
}

type shared struct {
	*DB
	users int
}

// Open is like the function. The connections close with their last user.
func (p *Pools) Open(u *url.URL) (*DB, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	key := u.String()
	if p.open[key] == nil {
		db, err := Open(u)
		if err != nil {
			return nil, err
		}
		if p.open == nil {
			p.open = map[string]*shared{}
		}
		p.open[key] = &shared{DB: db}
	}
	s := p.open[key]
	s.count(+1)
	handle := *s.DB
	handle.close = sync.OnceValue(func() error {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if s.count(-1); s.users > 0 {
			return nil
		}
		delete(p.open, key)
		return s.Close()
	})
	return &handle, nil
}

func (s *shared) count(users int) {
	if s.users += users; s.dialect == &sqlite {
		s.reader.SetMaxOpenConns(s.users * sqliteReaders)
		return
	}
	size := min(s.users*poolSize, sharedPoolSize)
	s.writer.SetMaxOpenConns(size)
	s.writer.SetMaxIdleConns(size)
}
