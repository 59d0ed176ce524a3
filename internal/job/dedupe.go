package job

import "time"

// Dedupe drops a record if one with its key has landed within a span of event time. The zero value drops none.
type Dedupe struct {
	Key    []string
	Within time.Duration
}

func (d Dedupe) check(given settings) error {
	switch section := given["dedupe"]; {
	case section.given() && len(d.Key) == 0:
		return section.errorf("dedupe.key is missing").Try(nameListFix)
	case section.given() && d.Within == 0:
		return section.errorf("dedupe.within is missing").Try("say how far apart duplicates can be, such as within: 24h")
	}
	return nil
}
