package json

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	ft "github.com/weir/weir/internal/format/formattest"
	"github.com/weir/weir/internal/record"
)

// fuzzedColumns has short keys, which the fuzzer can hit, and paths that overlap.
const fuzzedColumns = "b:boolean i:int l:long f:float d:double n:decimal(20,3) s:string j:json a:list<list<long>> " +
	"m:map<map<string>> o:struct<l:long,a:list<struct<s:string>>> o.l:json o.p.q:string o:json"

var seeds = []string{
	`{"b":true,"i":-2147483648,"l":9007199254740993,"f":0.1,"d":-0,"n":12.5e-1,"s":"a\u00e9\ud83d\ude00\n","j":[ 1 ]}`,
	`{"a":[[1],[],null,[2,null]],"m":{"k":{"x":"1","y":2,"x":null},"j":{},"k":{"z":[]}}}`,
	`{ "o" : { "l" : 1e2 , "a" : [ { "s" : "é" } , { } ] , "p" : { "q" : false } } , "x" : { "y" : [ ] } }`,
	`{"l":1,"\u006c":9223372036854775807,"o":{"p":{"q":1}},"o":{"p":7},"d":123456789.123456789,"f":16777217.5}`,
	"\uFEFF{}\r\n", `{"l":1,}`, `{"l":01}`, `{"l":1.}`, `{"s":"\ud800"}`, "{\"s\":\"\xff\"}", `{"b":tru}`, `{}{}`, `[1]`, `null`, ``,
}

// FuzzRead gives one reader several records, since what it learns from each guides it through the next.
func FuzzRead(f *testing.F) {
	for i, seed := range seeds {
		f.Add([]byte(seed), []byte(seeds[i/2]))
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		typed, bare := newFixture(t, fuzzedColumns), newFixture(t, "")
		for _, value := range [][]byte{first, second, second, first} {
			typed.check(t, value)
			bare.check(t, value)
		}
		typed.root.startGlancing()
		for _, value := range [][]byte{first, second} {
			typed.check(t, append(slices.Clone(value), "                "...)) // room for a glance at the last key
		}
	})
}

func (x *fixture) check(t *testing.T, value []byte) {
	got, err := x.read(value)
	root, invalid := parse(bytes.TrimPrefix(value, []byte("\uFEFF")))
	if invalid != nil || root.raw.Kind() != '{' || root.depth > MaxDepth {
		if err == nil {
			t.Fatalf("accepted %q; jsontext says %v", value, invalid)
		}
		return
	}
	var m model
	var want []ft.Value
	for _, target := range x.targets {
		want = append(want, m.at(root, target.Path, target.Column.Type))
	}
	_, isMisfit := errors.AsType[*fieldError](err)
	switch {
	case err != nil && !isMisfit:
		t.Fatalf("refused the valid %q: %v", value, err)
	case m.unsure:
	case m.misfit != isMisfit:
		t.Fatalf("%q gave the error %v, and a misfit is %v", value, err, m.misfit)
	case err == nil && got != ft.Nested(want):
		t.Fatalf("%q is\n%s, want\n%s", value, got, ft.Nested(want))
	}
}

func FuzzAppendDocument(f *testing.F) {
	for _, seed := range append(seeds, ` "a" `, `-1.5E+3`) {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		c := record.NewColumn(record.Type{Kind: record.JSON})
		err := AppendDocument(c, text)
		root, invalid := parse(bytes.TrimPrefix(text, []byte("\uFEFF")))
		if (err == nil) != (invalid == nil && root.depth <= MaxDepth) {
			t.Fatalf("%q gave %v; jsontext says %v", text, err, invalid)
		}
		if err == nil {
			ft.Compare(t, []ft.Value{ft.Row([]*record.Column{c}, 0)}, []ft.Value{"[" + new(model).value(root, c.Type) + "]"})
		}
	})
}
