package aggregate

import "time"

// windowStart returns the start of the window that holds a time. Windows follow the zone's clock, so a day's starts at its midnight.
func windowStart(micros int64, length time.Duration, zone *time.Location) int64 {
	if size := length.Microseconds(); zone == time.UTC && micros >= 0 { // the default, at a fifth of the cost
		return micros - micros%size
	}
	at := time.UnixMicro(micros).In(zone)
	_, seconds := at.Zone()
	offset, size := int64(seconds)*1e6, length.Microseconds()
	wall := micros + offset
	wall -= (wall%size + size) % size
	changed, _ := at.ZoneBounds()
	// A window of up to an hour keeps the record's offset, so that an hour that comes twice makes two.
	if length <= time.Hour || changed.IsZero() {
		return wall - offset
	}
	// A longer one starts when the clock first showed its time, or jumped past it.
	_, before := changed.Add(-time.Second).Zone()
	if early := wall - int64(before)*1e6; early < changed.UnixMicro() {
		return early
	}
	return max(wall-offset, changed.UnixMicro())
}
