package decode_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	ft "github.com/weir/weir/internal/format/formattest"
	st "github.com/weir/weir/internal/format/spell/spelltest"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/test/registrytest"
)

// outcomesOf spells what became of each record, by its offset.
func outcomesOf(d decoder, records []record.Record, runs int) (spelled []string, untranslated int) {
	spelled = make([]string, len(records))
	for run := range slices.Chunk(records, runs) {
		o := d.Decode(orders, run)
		for i, r := range o.Rows.Records {
			spelled[r.Offset] = fmt.Sprint(ft.Row(o.Rows.Columns, int32(i)), o.Rows.Times[i])
			if o.Rows.Values[i] == nil {
				untranslated++
			}
		}
		for _, r := range o.Rejects {
			spelled[r.Record.Offset] = r.Reason
		}
	}
	return spelled, untranslated
}

// compareWithSingles returns how many of the records took a shortcut.
func compareWithSingles(t *testing.T, start func(job.Topic) decoder, topic job.Topic, records []record.Record) int {
	t.Helper()
	single := topic
	single.KeepsText = true
	got, untranslated := outcomesOf(start(topic), records, 100)
	for i, r := range records {
		r.Offset = 0
		want, _ := outcomesOf(start(single), []record.Record{r}, 1) // a decoder's first record is read alone
		if got[i] != want[0] {
			t.Fatalf("among others, %q gives\n%s, and alone\n%s", r.Value, got[i], want[0])
		}
	}
	return untranslated
}

func TestAlikeJSONLandsAsSingleRecordsDo(t *testing.T) {
	records, random := events(1000), rand.New(rand.NewPCG(3, 4))
	for range 60 {
		r := &records[random.IntN(len(records))]
		r.Value = slices.Clone(r.Value)
		r.Value[random.IntN(len(r.Value))] = `0"9,e}`[random.IntN(6)]
	}
	records[500].Value = nil
	topic := timedBy("createTime", jsonTopic(eventColumns))
	topic.Format.Metadata = []job.Metadata{job.MetaPartition, job.MetaKey}
	compareWithSingles(t, func(topic job.Topic) decoder { return newDecoder(t, topic) }, topic, records)
}

const flatSchema = `{"type":"record","name":"R","fields":[
	{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},
	{"name":"l","type":"long"}, {"name":"i","type":["int","null"]}, {"name":"s","type":["null","string"]},
	{"name":"e","type":{"type":"enum","name":"E","symbols":["A","B"]}}, {"name":"b","type":"boolean"}, {"name":"raw","type":"bytes"},
	{"name":"day","type":{"type":"int","logicalType":"date"}}, {"name":"f","type":"float"}, {"name":"d","type":"double"}]}`

func flatRecord(random *rand.Rand) []byte {
	usually := func(n int64) int64 {
		if random.IntN(150) > 0 {
			return n
		}
		return []int64{-1, 2, math.MaxInt32 + 1, math.MinInt64, math.MaxInt64, 253402300800000, 2932897}[random.IntN(7)]
	}
	b := binary.AppendVarint(binary.AppendVarint(nil, usually(1_700_000_000_000+random.Int64N(1e9))), usually(1_700_000_000+random.Int64N(1e6)))
	b = append(b, []string{"\x02", "\x00\x0e"}[random.IntN(2)]...)
	b = append(b, []string{"\x00", "\x02\x00", "\x02\x08é\"\n"}[random.IntN(3)]...)
	b = append(binary.AppendVarint(b, usually(random.Int64N(2))), byte(usually(random.Int64N(2))), 2, byte(random.Uint32()))
	b = binary.LittleEndian.AppendUint32(binary.AppendVarint(b, usually(random.Int64N(30000))), random.Uint32())
	b = binary.LittleEndian.AppendUint64(b, uint64(usually(int64(random.Uint64()))))
	if random.IntN(50) == 0 {
		b[random.IntN(len(b))] ^= 1 << random.IntN(8)
	}
	return b
}

// compareAvro returns the share of records that took the shortcut, for each of several jobs.
func compareAvro(t *testing.T, values [][]byte) (shares []int) {
	schema, records := st.File(t, "r.avsc", flatSchema), make([]record.Record, len(values))
	for i, value := range values {
		records[i] = record.Record{Offset: int64(i), Value: value}
	}
	for _, c := range []struct {
		columns, time string
		newFields     job.NewFields
	}{
		{"", "at", job.AddNew},
		{"at:timestamp l:int i:long s:string e:string b:boolean raw:bytes day:date f:float d:double gone:long", "at", job.RejectNew},
		{"s:string l:long", "l", ""},
		{"s:string l:long", "at", job.RejectNew},
		{"l:string f:double", "at", ""},
	} {
		topic := timedBy(c.time, jsonTopic(c.columns))
		topic.Format.Value, topic.Format.Schema, topic.Format.NewFields = job.Avro, schema, c.newFields
		untranslated := compareWithSingles(t, func(topic job.Topic) decoder {
			if c.columns == "" {
				return inferring(t, topic, c.newFields, &catalog{sample: []string{string(flatRecord(rand.New(rand.NewPCG(1, 1))))}})
			}
			return newDecoder(t, topic)
		}, topic, records)
		shares = append(shares, 100*untranslated/len(records))
	}
	return shares
}

func TestAvroShortcutLandsWhatItsJSONWould(t *testing.T) {
	random, values := rand.New(rand.NewPCG(5, 6)), make([][]byte, 1000)
	for i := range values {
		values[i] = flatRecord(random)
	}
	if shares := compareAvro(t, values); slices.Min(shares[:3]) < 70 || slices.Max(shares[3:]) > 0 {
		t.Errorf("the shortcut took %v%% of the records: want most for the first three jobs, and none for the rest", shares)
	}
}

func TestAvroShortcutFollowsARegistrysSchemas(t *testing.T) {
	registry := registrytest.Start(t, nil)
	frames := [2]string{
		registry.Add("a", registrytest.Schema{Text: flatSchema}),
		registry.Add("b", registrytest.Schema{Text: `{"type":"record","name":"S","fields":[{"name":"l","type":"int"},
			{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"}},{"name":"raw","type":{"type":"fixed","name":"F","size":2}}]}`}),
	}
	random, records := rand.New(rand.NewPCG(7, 8)), make([]record.Record, 200)
	for i := range records {
		records[i] = record.Record{Offset: int64(i), Value: append([]byte(frames[0]), flatRecord(random)...)}
		if i/15%2 == 1 {
			records[i].Value = append(binary.AppendVarint([]byte(frames[1]+"\x04"), 1_700_000_000_000_000+int64(i)), 0xff, byte(i))
		}
	}
	topic := timedBy("at", jsonTopic("at:timestamp l:long raw:bytes s:string"))
	topic.Format.Value, topic.Format.Registry = job.Avro, registry.URL
	if took := compareWithSingles(t, func(topic job.Topic) decoder { return newDecoder(t, topic) }, topic, records); took < len(records)/2 {
		t.Errorf("the shortcut took %d of %d records", took, len(records))
	}
}

func FuzzAvroShortcut(f *testing.F) {
	sound := flatRecord(rand.New(rand.NewPCG(1, 1)))
	f.Add(sound)
	f.Add([]byte(strings.Repeat("\x00", 20)))
	f.Fuzz(func(t *testing.T, value []byte) {
		compareAvro(t, [][]byte{sound, sound, bytes.Clone(value), sound})
	})
}
