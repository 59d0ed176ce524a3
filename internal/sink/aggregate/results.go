package aggregate

import "github.com/weir/weir/internal/record"

// Results returns the columns of a topic's results, given its rows, of which there need be none.
func (s *Sink) Results(topic string, rows *record.Rows) record.Schema {
	return s.newShape(StreamOf(s.Job, topic), s.operandsOf(rows)).schema
}
