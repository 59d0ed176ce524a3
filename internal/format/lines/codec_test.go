package lines

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/format"
	ft "github.com/weir/weir/internal/format/formattest"
	"github.com/weir/weir/internal/job"
)

var (
	plainJSON = NewJSONCodec(job.Uncompressed)
	plainText = NewTextCodec(job.Uncompressed)
	plainCSV  = CSV{}.NewCodec(job.Uncompressed)
)

func TestCSVKeepsOneHeader(t *testing.T) {
	for want, pieces := range map[string][]string{
		"a,b\n1,2\n3,4\n":                 {"a,b\n1,2\n", "a,b\n", "a,b\n3,4\n"},
		"x,a,y,b\n,1,,\"\"\n5,6,7,8\n":    {"a,b\n1,\"\"\n", "x,a,y,b\n5,6,7,8\n"},
		"a,y,x\n1,,2\n3,4,\n":             {"a,x\n1,2\n", "a,y\n3,4\n"},
		"a,\"b\n,\"\n,\n\"\r\n\"\",\",\n": {"a\n\n\"\r\n\"\",\"\n", "a,\"b\n,\"\n"},
		"b,a,c\n1,2,3\n5,4,\n":            {"b,a,c\n1,2,3\n", "a,b\n4,5\n"},
	} {
		var files [][]byte
		for _, piece := range pieces {
			files = append(files, []byte(piece))
		}
		if got := ft.Join(t, plainCSV, files...); string(got) != want {
			t.Errorf("%q joined to %q, want %q", pieces, got, want)
		}
	}
}

func TestWhichLinesHashAlike(t *testing.T) {
	for _, c := range []struct {
		codec format.Codec
		a, b  string
		alike bool
	}{
		{plainJSON, `{"a":1,"s":[{"x":1}]}`, `{"n":null,"s":[{"y":null,"x":1}],"a":1}`, true},
		{plainJSON, `{"s":{"x":null}}`, `{"s":null}`, false},
		{plainJSON, `[null,1]`, `[1]`, false},
		{plainJSON, `[[1],2]`, `[[1,2]]`, false},
		{plainJSON, `{"a":1}`, `{"a":"1"}`, false},
		{plainJSON, `9007199254740993`, `9007199254740992`, false},
		{plainJSON, `{"a":1,"a":2}`, `{"a":2,"a":1}`, false},
		{plainCSV, "a\n", "a\n\"\"", false},
		{plainCSV, "a\n\"x\r\n\"", "a\n\"x\n\"", false},
		{plainCSV, "a\n" + `"{""k"": 1}"`, "a\n" + `"{""k"":1}"`, false},
		{plainCSV, "a\n" + `"{""k"":1} x"`, "a\n" + `"{""k"":1} y"`, false},
		{plainText, "x\r", "x", false},
	} {
		if alike := slices.Equal(ft.Hashes(t, c.codec, []byte(c.a+"\n")), ft.Hashes(t, c.codec, []byte(c.b+"\n"))); alike != c.alike {
			t.Errorf("%q and %q: alike is %v", c.a, c.b, alike)
		}
	}
}

func TestTextHasAHashForEachLine(t *testing.T) {
	rows := ft.NewRows(nil, 2)
	rows.Values = [][]byte{[]byte("x\n\ny"), []byte("x")}
	if h := ft.Hashes(t, plainText, ft.Write(t, NewText(job.Uncompressed), rows)); len(h) != 4 || h[0] != h[3] || h[0] == h[2] {
		t.Errorf("the hashes are %x", h)
	}
}

func TestDamagedLinesAreNamed(t *testing.T) {
	for _, c := range []struct {
		codec      format.Codec
		file, want string
	}{
		{plainJSON, "1\n{\"a\":\n", "line 2: it is not JSON"},
		{plainJSON, "{} {}\n", "line 1: it is not JSON"},
		{plainJSON, strings.Repeat("[", 1<<20) + "\n", "line 1: it is not JSON"},
		{plainCSV, "a,b\n1\n", "line 2: it has 1 fields, and the header has 2"},
		{plainCSV, "a\n\"1\n", "ends in the middle of a line"},
		{plainCSV, "", "no header"},
		{NewTextCodec(job.Gzip), "", io.ErrUnexpectedEOF.Error()},
	} {
		if err := c.codec.Hashes(ft.Sections([]byte(c.file))[0], func(uint64) {}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20q gave %v, want %q", c.file, err, c.want)
		}
	}
}
