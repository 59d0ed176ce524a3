package decode

import (
	"fmt"
	"strings"
	"time"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/timefmt"
)

const (
	eventTimeRole = "event time"

	// maxAhead is how far past the clock an event time is still plausible.
	maxAhead = 24 * time.Hour
)

// clock finds each record's event time, in UTC microseconds.
type clock struct {
	from    job.Clock
	column  *record.Column // holds the field, for job.FieldClock
	zone    *time.Location
	subject string // what reasons call the time
	missing error

	now      func() time.Time
	runStart int64
}

func (p *plan) newClock(now func() time.Time) (c clock, err error) {
	c = clock{from: p.Time.From, zone: p.Time.Zone, now: now, subject: eventTimeRole + " (the Kafka timestamp)"}
	c.missing = fmt.Errorf("%s: the record has none; set time.field, or time.from to clock", c.subject)
	if c.from == job.FieldClock {
		c.subject = eventTimeRole + " " + strings.Join(p.Time.Field, ".")
		c.missing = fmt.Errorf("%s: missing or null", c.subject)
		c.column, err = p.timeColumn()
	}
	return c, err
}

// tick reads the wall clock for the run that is starting.
func (c *clock) tick() { c.runStart = c.now().UnixMicro() }

// eventTime returns the time of r, whose value has been read into a row. Of a partial row, such as
// a database keeps of one that it deletes, the field may be null or zero: Kafka's timestamp then stands in.
func (c *clock) eventTime(r *record.Record, row int, partial bool) (micros int64, err error) {
	switch {
	case c.column != nil && (!partial || c.column.Ints[row] != 0):
		if !c.column.Valid[row] {
			return 0, c.missing
		}
		if micros = c.column.Ints[row]; c.column.Type.Kind == record.Date {
			micros = timefmt.StartOfDay(micros, c.zone)
		}
	case c.from == job.WallClock:
		return c.runStart, nil
	case r.Timestamp == record.NoTimestamp:
		return 0, c.missing
	default:
		if micros, err = timefmt.FromMillis(r.Timestamp); err != nil {
			return 0, fmt.Errorf("%s: %d is %w", c.subject, r.Timestamp, err)
		}
	}
	if micros < 0 || micros > c.runStart+maxAhead.Microseconds() {
		return 0, c.implausible(micros)
	}
	return micros, nil
}

// deleteTime is the event time of a row that deletes a key. Time 0 moves no watermark.
func (c *clock) deleteTime(r *record.Record) int64 {
	if c.from != job.KafkaClock {
		return 0
	}
	micros, _ := c.eventTime(r, 0, false) // 0 if it is missing or implausible
	return micros
}

func (c *clock) implausible(micros int64) error {
	why := "more than a day past the clock"
	if micros < 0 {
		why = "before 1970"
	}
	return fmt.Errorf("%s: %s is implausible: %s", c.subject, time.UnixMicro(micros).UTC().Format(time.RFC3339Nano), why)
}
