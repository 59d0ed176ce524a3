package json

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	ft "github.com/weir/weir/internal/format/formattest"
)

const batchColumns = fuzzedColumns + " t:timestamp a_key_of_over_two_words:long"

// compareWithRead reads values in batches where it can, and returns how many were.
func compareWithRead(t *testing.T, values [][]byte, inferred, newFields bool) (batched int) {
	single, together := newFixture(t, batchColumns), newFixture(t, batchColumns)
	for _, x := range []*fixture{single, together} {
		for i := range x.targets {
			x.targets[i].Inferred = inferred
		}
		x.Reader = NewReader(x.targets)
	}
	for len(values) > 0 {
		_, _ = together.read(values[0]) // as a lesson
		values = values[1:]
		for i := 0; i < len(values) && together.Offer(values[i]); i++ {
		}
		taken := together.ReadOffered(newFields)
		for _, value := range values[:taken] {
			want, err := single.read(value)
			if err != nil {
				t.Fatalf("a batch took %q: %v", value, err)
			}
			if left, _ := single.Leftovers(value, newFields); left.Text != nil {
				t.Fatalf("a batch took %q, and lost %s", value, left.Text)
			}
			if got := ft.Row(together.columns, int32(together.rows)); got != want {
				t.Fatalf("in a batch %q is\n%s, want\n%s", value, got, want)
			}
			together.rows++
		}
		for _, c := range together.columns {
			if c.Len() != together.rows {
				t.Fatalf("a %s column has %d values in %d rows", c.Type, c.Len(), together.rows)
			}
		}
		values, batched = values[taken:], batched+taken
	}
	return batched
}

func TestBatchesEqualRead(t *testing.T) {
	usual := [][2]string{
		{"l", "%d"}, {"b", "true"}, {"s", `"text %d"`}, {"i", "-1%d"}, {"d", "%d.25"}, {"x", `"%d"`}, {"f", "0.%d"}, {"n", "%d.5"},
		{"t", "1740787200%03d"}, {"y", "%d"}, {"o", `{"l":%d}`}, {"z", "false"}, {"a_key_of_over_two_words", "%d"},
	}
	odd := strings.Fields(`null true false tru truE fals falsE rrue 0 -0 -0.0 00 01 - -- 1. .5 1.5.2 1e2 1E 1.5e3 2147483648 12345678 123456789 1234567890123456
		9223372036854775807 9223372036854775808 -9223372036854775808 18446744073709551617 0.1234567890123456789 9007199254740993 1.00000000
		"" "1" "12345678" "1234567" "a\nb" "é" "\ud800" "open [] {} [1] {"q":1} 1} 1,"l":2`)
	odd = append(odd, "", " 1", "1 ", "\"\x00\"", "1}\x00", "\"\xff\"", `"`+strings.Repeat("long", 9000)+`"`)
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 40 {
		var values [][]byte
		for range 300 {
			var members []string
			for _, m := range usual {
				value := m[1]
				if strings.Contains(value, "%") {
					value = fmt.Sprintf(value, random.IntN(1000))
				}
				if random.IntN(100) == 0 {
					value = odd[random.IntN(len(odd))]
				}
				if random.IntN(200) > 0 && (round%4 < 2 || m[0] < "x") {
					members = append(members, `"`+m[0]+`":`+value)
				}
			}
			values = append(values, []byte("{"+strings.Join(members, ",")+[]string{"}", "}", " }\n"}[random.IntN(3)]))
		}
		if batched := compareWithRead(t, values, round%8 == 2, round%4 >= 2); batched < len(values)/2 && round%8 != 2 {
			t.Errorf("round %d: only %d of %d records were read in batches", round, batched, len(values))
		}
	}
}

// FuzzBatch takes records that are divided by |.
func FuzzBatch(f *testing.F) {
	for _, seed := range seeds {
		f.Add([]byte(seeds[0]+"|"+seed+"|"+seed+"|"+seed), false, false)
	}
	f.Add([]byte(`{"l":1,"s":"a","x":1}|{"l":2,"x":null}|,"s":"b"}|{"l":3,"s":"c","x":2}|{"l":"4"}`), true, true)
	f.Fuzz(func(t *testing.T, text []byte, inferred, newFields bool) {
		values := bytes.Split(text, []byte("|"))
		compareWithRead(t, slices.Concat(values, values), inferred, newFields)
	})
}
