package avro

import (
	"time"

	"github.com/twmb/avro"

	"github.com/weir/weir/internal/format/spell"
	"github.com/weir/weir/internal/record"
)

var counts = map[string]spell.Count{
	"date":                   {Meaning: spell.Day},
	"time-millis":            {Meaning: spell.Clock, Unit: time.Millisecond},
	"time-micros":            {Meaning: spell.Clock, Unit: time.Microsecond},
	"timestamp-millis":       {Meaning: spell.Instant, Unit: time.Millisecond},
	"timestamp-micros":       {Meaning: spell.Instant, Unit: time.Microsecond},
	"timestamp-nanos":        {Meaning: spell.Instant, Unit: time.Nanosecond},
	"local-timestamp-millis": {Meaning: spell.Local, Unit: time.Millisecond},
	"local-timestamp-micros": {Meaning: spell.Local, Unit: time.Microsecond},
	"local-timestamp-nanos":  {Meaning: spell.Local, Unit: time.Nanosecond},
}

var durationParts = []record.Field{
	{Name: "months", Type: record.Type{Kind: record.Long}},
	{Name: "days", Type: record.Type{Kind: record.Long}},
	{Name: "milliseconds", Type: record.Type{Kind: record.Long}},
}

// describe gives a primitive what its schema says besides its type. As Avro asks,
// a logical type that is unknown or misplaced is passed over.
func (n *node) describe(s *avro.SchemaNode) {
	if s.Type == "fixed" {
		n.size = s.Size
	}
	n.names = s.Symbols
	for _, symbol := range s.Symbols {
		n.symbols = append(n.symbols, spell.Quoted(symbol))
	}
	connectName, _ := s.Props["connect.name"].(string)
	switch count, isCount := spell.ConnectCounts[connectName]; {
	case s.OkLogicalType():
		n.logical(s)
	case isCount && (n.op == opInt || n.op == opLong && count.Meaning != spell.Day):
		n.count, n.scalar = count, count.Type()
	case spell.ConnectTexts[connectName] != 0 && n.op == opString:
		n.scalar.Kind = spell.ConnectTexts[connectName]
	}
}

func (n *node) logical(s *avro.SchemaNode) {
	switch count, isCount := counts[s.LogicalType]; {
	case isCount:
		n.count, n.scalar = count, count.Type()
	case s.LogicalType == "decimal":
		n.op, n.scale, n.scalar = opDecimal, s.Scale, spell.DecimalType(s.Precision, s.Scale)
	case s.LogicalType == "big-decimal":
		n.op, n.scalar.Kind = opBigDecimal, record.String
	case s.LogicalType == "uuid" && s.Type == "fixed":
		n.op, n.scalar.Kind = opUUID, record.String
	case s.LogicalType == "duration":
		n.op, n.scalar = opDuration, record.Type{Kind: record.Struct, Fields: durationParts}
	}
}
