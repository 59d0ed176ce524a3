package scalar

import (
	"fmt"
	"strings"
	"testing"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/timefmt"
)

func newConverter(t *testing.T, typ string) *Converter {
	times, err := timefmt.NewParser("auto", nil)
	parsed, typeErr := record.ParseType(typ)
	if err != nil || typeErr != nil {
		t.Fatal(err, typeErr)
	}
	return &Converter{Column: record.NewColumn(parsed), Times: times}
}

// convert returns the plain text of the value, or the error.
func convert(t *testing.T, typ, text string) string {
	v := newConverter(t, typ)
	if err := v.AppendText([]byte(text)); err != nil {
		if v.Column.Len()+len(v.Column.Data) > 0 {
			t.Errorf("%q left something in a %s column", text, typ)
		}
		return err.Error()
	}
	return string(record.AppendText(nil, v.Column, 0))
}

func TestAppendText(t *testing.T) {
	for typ, cases := range map[string]map[string]string{
		"boolean": {"\tTRUE\n": "true", "0": "false", "yes": errBoolean.Error(), "fal\u017fe": errBoolean.Error()},
		"int":     {"-2147483648": "-2147483648", "2147483648": "out of range", "  +7  ": "7", "1.0": "1", "1.5e1": "15", "1.5": "not a whole number"},
		"long":    {"9007199254740993": "9007199254740993", "9223372036854775808": "out of range", "": "not a number", "1,000": "not a number"},
		"float":   {"0.1": "0.1", "1e39": "out of range", "1e-46": errUnderflow.Error()},
		"double": {
			"NaN": "NaN", "-Infinity": "-Infinity", "1e309": "out of range", "0e-999": "0", "0x1p2": "not a number", "1_0": "not a number",
			"1" + strings.Repeat("0", 799):                              "out of range",
			"9007199254740993" + strings.Repeat("0", 900) + "e-900":     "longer than the limit of 800 characters",
			"0." + strings.Repeat("0", 100_000) + "1" + "e" + "1000005": "longer than the limit of 800 characters",
		},
		"decimal(4,2)":  {"-12.3": "-12.30", "12.340": "12.34", "12.345": errScale.Error(), "100": errPrecision.Error(), "NaN": "not a number"},
		"decimal(38,0)": {"-" + strings.Repeat("9", 38): "-" + strings.Repeat("9", 38), "1e38": errPrecision.Error()},
		"string":        {" a ": " a "},
		"bytes":         {"+/8=": "+/8=", "-_8": "+/8=", "": "", "YWJj!": "not base64", "YQ==YQ==": "not base64"},
		"date":          {"20000": "2024-10-04", "2024-10-04": "2024-10-04"},
		"timestamp":     {"1728036000.5": "2024-10-04T10:00:00.5Z"},
	} {
		for text, want := range cases {
			if got := convert(t, typ, text); got != want {
				t.Errorf("%.60q as %s is %q, want %q", text, typ, got, want)
			}
		}
	}
}

func FuzzAppendShortAgreesWithText(f *testing.F) {
	for _, digits := range []int64{0, 1, -1, 999, -1000, 1 << 24, 1<<24 + 1, 1 << 31, 1<<53 + 1, 1728036000, 1728036000123, 1e18, -1 << 63} {
		for _, scale := range []uint8{0, 2, 10, 18} {
			f.Add(digits, scale)
		}
	}
	f.Fuzz(func(t *testing.T, digits int64, scale uint8) {
		scale %= 19
		text := strings.TrimSuffix(fmt.Sprintf("%de-%d", digits, scale), "e-0")
		for _, typ := range strings.Fields("int long float double timestamp decimal(5,2) decimal(18,18) decimal(38,10) decimal(38,38)") {
			v := newConverter(t, typ)
			isSeconds := typ == "timestamp" && len(text) == 10 // see timefmt.Parser.ParseInt
			if !v.AppendShort(digits, int(scale)) || isSeconds {
				continue
			}
			if got, want := string(record.AppendText(nil, v.Column, 0)), convert(t, typ, text); got != want {
				t.Errorf("%s as %s is %s, want %s", text, typ, got, want)
			}
		}
	})
}

func TestExcerptIsOneShortLineOfWholeCharacters(t *testing.T) {
	if got, want := Excerpt([]byte("\n"+strings.Repeat("é", 99))), " "+strings.Repeat("é", 23)+"..."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
