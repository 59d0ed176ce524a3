package job

import (
	"regexp"
	"strings"
)

const variableName = `[A-Za-z_][A-Za-z0-9_]*`

// Unicode's noncharacters stand in for some marks while YAML is parsed: for a variable's braces, so that
// [${BROKERS}] is a list, and for the colon in {brokers: [host:9092]}, which the parser takes for a key's.
const maskOpen, maskClose, maskColon = "\uFDD0", "\uFDD1", "\uFDD2"

var (
	variable     = regexp.MustCompile(`\$\{(` + variableName + `)\}`)
	variableRest = regexp.MustCompile(`^(` + variableName + `)\}`)
	unmasker     = strings.NewReplacer(maskOpen, "{", maskClose, "}", maskColon, ":")
	inlineList   = regexp.MustCompile(`\[[^][{}]*\]`)
	innerColon   = regexp.MustCompile(`([^\s"']):([^\s,\]])`)
)

func mask(source string) string {
	source = variable.ReplaceAllString(source, "$$"+maskOpen+"${1}"+maskClose)
	return inlineList.ReplaceAllStringFunc(source, func(list string) string { return innerColon.ReplaceAllString(list, "${1}"+maskColon+"${2}") })
}

func unmask(text string) string { return unmasker.Replace(text) }

// expand replaces each ${NAME} in a key or value, and each $${ with ${. What a variable holds stays text.
func (d *document) expand(at value, text string) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String(), d.grow(at, out.Len())
		}
		if strings.HasSuffix(before, "$") {
			out.WriteString("{")
			text = rest
			continue
		}
		match := variableRest.FindStringSubmatch(rest)
		if match == nil {
			return "", at.errorf("${ is not followed by a variable's name and }").Try("write ${NAME}, or $${ for the characters themselves")
		}
		content, ok := d.lookUp(match[1])
		if !ok {
			return "", at.errorf("the environment variable %s is not set", match[1]).Try("set it, or write $${ for the characters themselves")
		}
		if err := d.grow(at, len(content)); err != nil {
			return "", err
		}
		out.WriteString(content)
		text = rest[len(match[0]):]
	}
}
