package record

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"
)

func TestAppendText(t *testing.T) {
	ints := func(k Kind, v int64) Column { return Column{Type: Type{Kind: k}, Ints: []int64{v}} }
	floats := func(k Kind, v float64) Column { return Column{Type: Type{Kind: k}, Floats: []float64{v}} }
	decimal := func(scale int, high int64, low uint64) Column {
		return Column{Type: Type{Kind: Decimal, Scale: scale}, Decimals: []Int128{{high, low}}}
	}
	for want, c := range map[string]Column{
		"true":                        ints(Boolean, 1),
		"9007199254740993":            ints(Long, 1<<53+1),
		"2024-10-04":                  ints(Date, 20_000),
		"1969-12-31":                  ints(Date, -1),
		"1970-01-01T00:00:01Z":        ints(Timestamp, 1_000_000),
		"1969-12-31T23:59:59.999999Z": ints(Timestamp, -1),
		"0.1":                         floats(Float, float64(float32(0.1))),
		"1500000":                     floats(Double, 1.5e6),
		"1e-07":                       floats(Double, 1e-7),
		"NaN":                         floats(Double, math.NaN()),
		"-Infinity":                   floats(Float, math.Inf(-1)),
		"0":                           decimal(0, 0, 0),
		"12.30":                       decimal(2, 0, 1230),
		"-0.001":                      decimal(3, -1, math.MaxUint64),
		"-1844674407370955161.6":      decimal(1, -1, 0),
		"/wA=":                        {Type: Type{Kind: Bytes}, Offsets: []int32{0, 2}, Data: []byte{0xff, 0}},
		"a\"\n":                       {Type: Type{Kind: String}, Offsets: []int32{0, 3}, Data: []byte("a\"\n")},
	} {
		dst := append(make([]byte, 0, 64), "x="...)
		if got := string(AppendText(dst, &c, 0)); got != "x="+want {
			t.Errorf("a %s is %q, want %q", c.Type, got[2:], want)
		}
		if n := testing.AllocsPerRun(10, func() { AppendText(dst, &c, 0) }); n > 0 {
			t.Errorf("%q takes %v allocations", want, n)
		}
	}
}

func TestDoublesAreSpelledAsStrconvDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200_000 {
		v := float64(random.Int64N(2e13)>>random.IntN(44)) / math.Pow10(random.IntN(6))
		if v = []float64{v, -v, math.Nextafter(v, 1e-3)}[random.IntN(3)]; math.Abs(v) < 1e-6 {
			continue
		}
		if got, want := string(AppendFloatText([]byte("10"), v, 64)), "10"+strconv.FormatFloat(v, 'f', -1, 64); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestTimestampsAreSpelledAsTheTimePackageDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		unit := int64(math.Pow10(random.IntN(9)))
		micros := (random.Int64N(3e17) - 1e16) / unit * unit
		if got, want := string(appendTimestamp(nil, micros)), time.UnixMicro(micros).UTC().Format(time.RFC3339Nano); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}
