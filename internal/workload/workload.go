// Package workload makes up a web shop's events, for the benchmark and the demo:
// flat JSON with 12 fields, about 271 bytes each, and escapes in one of fifty.
// The same events also come as Avro, and inside nested orders.
package workload

import (
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"time"
)

// disorder is how far an event's time can run ahead of its place in the stream.
const disorder = 2 * time.Second

// Stream is Count events, numbered from 0, whose times rise evenly but not
// strictly through [Start, Start+Span). Any event can be had alone, in any
// order and from any goroutine, and is the same each time.
type Stream struct {
	Seed  uint64
	Start time.Time
	Span  time.Duration
	Count int64
}

// Benchmark returns the stream that the benchmark lands: count events over six hours.
func Benchmark(count int64) Stream {
	return Stream{Seed: 1, Start: time.Date(2025, time.March, 1, 0, 0, 0, 0, time.UTC), Span: 6 * time.Hour, Count: count}
}

// Append appends the JSON of event id to dst, with no line break.
func (s Stream) Append(dst []byte, id int64) []byte { return s.Event(id).Append(dst) }

// Event is one visitor's request. Its JSON has the keys id, createTime, event,
// country, uuid, url, ua, userId, status, bytes, price and ok.
type Event struct {
	ID         int64
	CreateTime int64 // Unix milliseconds
	Kind       string
	Country    string
	UUID       [16]byte
	Item, Ref  int64 // these make the url
	Searched   bool  // the url ends in a query that needs escapes
	Agent      string
	UserID     int64
	Status     int64 // ok is whether it is below 400
	Bytes      int64
	Cents      int64 // the price
}

var (
	kinds     = []string{"open", "scroll", "filter", "add_to_bag", "checkout", "signup", "rate", "like"}
	countries = []string{"AR", "AU", "CN", "DE", "EG", "FR", "IN", "JP", "KE", "MX", "NG", "NL", "PL", "SE", "TH", "US"}
	statuses  = []int64{200, 200, 200, 200, 200, 201, 302, 304, 403, 503}
	agents    = []string{
		"Mozilla/5.0 (Windows NT 10.0; Win64; x64) Edg/129.0.27",
		"Mozilla/5.0 (iPad; CPU OS 17_6 like Mac OS X) Safari",
		"Mozilla/5.0 (Linux; Android 13; SM-A546B) Chrome/128.0",
		"Mozilla/5.0 (X11; CrOS x86_64 14541.0) Chrome/127.0.1",
		"Mozilla/5.0 (Macintosh; rv:130) Firefox/130.0",
		"ShopApp/7.4.1",
	}
)

// Event returns the event numbered id. Past Count, times go on rising at the same pace.
func (s Stream) Event(id int64) Event {
	var d dice
	d.Seed(s.Seed, uint64(id))
	jitter := min(disorder, s.Span).Milliseconds()
	place := float64(id) / float64(max(s.Count, 1)) * float64(s.Span.Milliseconds()-jitter)
	e := Event{
		ID:         id,
		CreateTime: s.Start.UnixMilli() + int64(place) + d.below(jitter),
		Kind:       pick(&d, kinds),
		Country:    pick(&d, countries),
		Item:       d.below(50_000),
		Ref:        d.below(100),
		Searched:   d.below(50) == 0,
		Agent:      pick(&d, agents),
		UserID:     d.below(1_000_000),
		Status:     pick(&d, statuses),
		Bytes:      d.below(100_000),
		Cents:      d.below(50_000),
	}
	binary.LittleEndian.PutUint64(e.UUID[:8], d.Uint64())
	binary.LittleEndian.PutUint64(e.UUID[8:], d.Uint64())
	return e
}

// Append appends e's JSON to dst, with no line break.
func (e Event) Append(dst []byte) []byte {
	dst = number(dst, `{"id":`, e.ID)
	dst = number(dst, `,"createTime":`, e.CreateTime)
	dst = text(dst, `,"event":"`, e.Kind)
	dst = text(dst, `","country":"`, e.Country)
	dst = uuid(append(dst, `","uuid":"`...), e.UUID)
	dst = e.appendURL(append(dst, `","url":"`...), escapedSearch)
	dst = text(dst, `","ua":"`, e.Agent)
	dst = number(dst, `","userId":`, e.UserID)
	dst = number(dst, `,"status":`, e.Status)
	dst = number(dst, `,"bytes":`, e.Bytes)
	dst = hundredths(dst, `,"price":`, e.Cents)
	dst = text(dst, `,"ok":`, strconv.FormatBool(e.Status < 400))
	return append(dst, '}')
}

// How the url of an event that is Searched ends, and the same inside a JSON string.
const (
	search        = `&s="crêpe"`
	escapedSearch = `&s=\"cr\u00eape\"`
)

func (e Event) appendURL(dst []byte, query string) []byte {
	dst = number(number(dst, "/catalogue/", e.Item), "?via=", e.Ref)
	if e.Searched {
		dst = append(dst, query...)
	}
	return dst
}

func hundredths(dst []byte, before string, n int64) []byte {
	return append(number(dst, before, n/100), '.', byte('0'+n/10%10), byte('0'+n%10))
}

func number(dst []byte, before string, n int64) []byte {
	return strconv.AppendInt(append(dst, before...), n, 10)
}

func text(dst []byte, before, s string) []byte { return append(append(dst, before...), s...) }

func uuid(dst []byte, id [16]byte) []byte {
	dst = hex.AppendEncode(dst, id[:4])
	for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), group)
	}
	return dst
}

// dice stays on the stack, which a rand.Rand would not.
type dice struct{ rand.PCG }

func (d *dice) below(n int64) int64 {
	scaled, _ := bits.Mul64(d.Uint64(), uint64(n))
	return int64(scaled)
}

func pick[T any](d *dice, from []T) T { return from[d.below(int64(len(from)))] }
