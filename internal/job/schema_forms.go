package job

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/weir/weir/internal/halt"
)

const (
	sizePattern     = `^\s*[0-9]+(\.[0-9]+)? *([KkMmGgTt][Ii]?)?[Bb]?\s*$`
	durationPattern = `^\s*([0-9]+(\.[0-9]+)? *[A-Za-z]+\s*)+$`
)

// scalarTypes are what other YAML readers make of a value that Weir reads as text.
var scalarTypes = []string{"string", "number", "boolean"}

func anyScalar() *schema { return &schema{Types: scalarTypes} }

// formOf learns what a key takes from its own reader, so that the two cannot disagree:
// a list's reader accepts an empty list, and the advice for a wrong word names the form or the choices.
func formOf(read func(value) error) *schema {
	var advice string
	if refusal, ok := errors.AsType[*halt.Error](read(value{shape: scalar, text: "?"})); ok {
		advice = refusal.Next
	}
	listed, isChoice := strings.CutPrefix(advice, "use one of: ")
	choices := strings.Split(listed, ", ")
	switch isList := read(value{shape: list}) == nil; {
	case isList && isChoice:
		text := choiceOf(choices, `^(\s*(`+anyCase(choices)+`)?\s*(,|$))*$`)
		return &schema{AnyOf: []*schema{text, {Types: []string{"array", "null"}, Items: text}}}
	case isList:
		return &schema{Types: slices.Concat(scalarTypes, []string{"null", "array"}), Items: &schema{Types: slices.Concat(scalarTypes, []string{"null"})}}
	case isChoice:
		return choiceOf(choices, `^\s*(`+anyCase(choices)+`)\s*$`)
	case advice == sizeFix:
		return &schema{Types: []string{"string", "integer"}, Pattern: orVariable(sizePattern), Minimum: new(1.0)}
	case advice == durationFix:
		return &schema{Type: "string", Pattern: orVariable(durationPattern)}
	}
	return anyScalar()
}

// choiceOf gives editors the words to offer, beside a pattern for their other spellings.
func choiceOf(choices []string, spellings string) *schema {
	words := &schema{}
	for _, choice := range choices {
		words.Enum = append(words.Enum, choice)
	}
	return &schema{AnyOf: []*schema{words, {Type: "string", Pattern: orVariable(spellings)}}}
}

func orVariable(pattern string) string { return pattern + "|" + variable.String() }

// anyCase matches one of the words. A schema's patterns have no flag for case.
func anyCase(words []string) string {
	var pattern strings.Builder
	for i, word := range words {
		if i > 0 {
			pattern.WriteByte('|')
		}
		for _, r := range word {
			if unicode.IsLower(r) {
				pattern.WriteString("[" + string(r) + string(unicode.ToUpper(r)) + "]")
			} else {
				pattern.WriteString(regexp.QuoteMeta(string(r)))
			}
		}
	}
	return pattern.String()
}
