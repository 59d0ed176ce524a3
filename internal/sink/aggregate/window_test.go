package aggregate

import (
	"testing"
	"time"
)

func TestWindowsTileTheDaysOnWhichClocksChange(t *testing.T) {
	for name, day := range map[string]string{"America/New_York": "2025-03-08", "Europe/Berlin": "2024-10-26", "America/Santiago": "2024-09-07"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		first, _ := time.ParseInLocation(time.DateOnly, day, zone)
		for _, length := range []time.Duration{15 * time.Minute, time.Hour, 2 * time.Hour, 6 * time.Hour, 24 * time.Hour} {
			current, windows := int64(0), 0
			for at := first; at.Before(first.Add(70 * time.Hour)); at = at.Add(5 * time.Minute) {
				if start := windowStart(at.UnixMicro(), length, zone); start == at.UnixMicro() {
					current, windows = start, windows+1
				} else if start != current {
					t.Fatalf("%s is in the %s window of %s, and the time before it in that of %s", at, length, time.UnixMicro(start).In(zone), time.UnixMicro(current).In(zone))
				}
			}
			if want := int(70 * time.Hour / length); windows < want || windows > want+1 {
				t.Errorf("%s has %d windows of %s", name, windows, length)
			}
		}
	}
}

func TestUTCWindowsAreThoseOfAZoneWithNoOffset(t *testing.T) {
	for _, length := range []time.Duration{time.Second, 15 * time.Minute, 24 * time.Hour} {
		for micros := int64(-3e11); micros < 3e11; micros += 999_999_937 {
			if got, want := windowStart(micros, length, time.UTC), windowStart(micros, length, time.FixedZone("", 0)); got != want {
				t.Fatalf("the %s window of %d starts at %d, want %d", length, micros, got, want)
			}
		}
	}
}
