package iceberg

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"
	"pgregory.net/rapid"

	ft "github.com/weir/weir/internal/format/formattest"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

func TestPartitionsAreThoseThatTheLibraryComputes(t *testing.T) {
	ft.Check(t, func(t *rapid.T) {
		n, text := rapid.Int64Range(-100_000, 100_000).Draw(t, "number"), rapid.String().Draw(t, "text")
		micros := n*hourMicros + rapid.Int64Range(-1, 1).Draw(t, "micros")
		for kind, source := range map[record.Kind]struct {
			ours   value
			theirs iceberg.Literal
		}{
			record.Int:       {value{Number: n}, iceberg.Int32Literal(n)},
			record.Long:      {value{Number: micros}, iceberg.Int64Literal(micros)},
			record.Date:      {value{Number: n}, iceberg.DateLiteral(n)},
			record.Timestamp: {value{Number: micros}, iceberg.TimestampLiteral(micros)},
			record.String:    {value{Bytes: []byte(text)}, iceberg.StringLiteral(text)},
			record.Bytes:     {value{Bytes: []byte(text)}, iceberg.BinaryLiteral(text)},
		} {
			for _, name := range []string{"identity", "hour", "day", "month", "year", "bucket[7]", "truncate[3]"} {
				transform, err := iceberg.ParseTransform(name)
				ft.Must(t, err)
				schema := iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "c", Type: scalarTypes[kind]})
				s, err := newSlicer(catalog.PartitionField{SourceID: 1, Transform: name}, schema, []int{0})
				if (err == nil) != transform.CanTransform(scalarTypes[kind]) {
					t.Fatalf("%s of %s: %v", name, kind, err)
				}
				if source.ours.Known = true; err != nil {
					continue
				}
				got := s.transform(source.ours).as(transform.ResultType(scalarTypes[kind]))
				if want := transform.Apply(iceberg.Optional[iceberg.Literal]{Valid: true, Val: source.theirs}).Val.Any(); fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("%s of %s is %v, and should be %v", name, kind, got, want)
				}
			}
		}
	})
}

func TestEachValueHasASafeDirectoryOfItsOwn(t *testing.T) {
	s, seen := slicer{name: "the city"}, map[string]string{}
	s.choose(iceberg.IdentityTransform{}, iceberg.StringType{})
	seen[s.level(value{})] = "no value"
	long := strings.Repeat("é", 500)
	for _, text := range []string{"", "null", "a/b", "a_b", "a%2Fb", "../..", "a:b", "\xff", long, long + "x", plain("a/b")} {
		level := s.level(value{Known: true, Bytes: []byte(text)})
		if other, taken := seen[level]; taken || len(level) > 255 || strings.ContainsAny(level, "/%: ") {
			t.Errorf("%q has the directory %q, which is unsafe or that of %q", text, level, other)
		}
		seen[level] = text
	}
}

func TestRoutingAllocatesNothingForARow(t *testing.T) {
	schema := ft.Fields("n:long s:string t:timestamp")
	fields, err := (&fitting{}).fit(nil, schema, "", nil)
	ft.Must(t, err)
	spec := catalog.Spec{Fields: []catalog.PartitionField{{SourceID: 1, Transform: "bucket[4]"}, {SourceID: 2, Transform: "truncate[1]"}, {SourceID: 3, Transform: "month"}}}
	bound, err := bind("a.b", &shape{schema: iceberg.NewSchema(0, fields...), spec: spec}, 3, schema)
	ft.Must(t, err)
	b, rows := &builder{current: &routes{bound, map[string]*partition{}}}, ft.Rows(1, schema, 500)
	if allocations := testing.AllocsPerRun(5, func() { b.Route(rows) }); allocations > 0 {
		t.Fatalf("%v allocations for a run", allocations)
	}
}
