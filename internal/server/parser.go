package server

import (
	"time"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

const parsePatience = 5 * time.Second

// parser parses one file's texts, and does not wait long for the files that they name, which may be on a mount that hangs.
type parser struct {
	text    string
	pending chan order // nil unless a parse of text is under way
}

func (p *parser) parse(path, text string) (*job.Job, error) {
	patience := time.Millisecond
	if p.pending == nil || p.text != text {
		p.text, p.pending, patience = text, make(chan order, 1), parsePatience
		go func(result chan<- order) {
			j, err := job.Parse(path, []byte(text))
			result <- order{job: j, refusal: err}
		}(p.pending)
	}
	select {
	case o := <-p.pending:
		p.pending = nil
		return o.job, o.refusal
	case <-time.After(patience):
		return nil, halt.Errorf(halt.Failed, "a file that %s names has not been read in %s", path, parsePatience).Try("see that it is no pipe, and that its disk answers")
	}
}
