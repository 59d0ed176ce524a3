package draft

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const commentWidth = 100

var plain = regexp.MustCompile(`^[\pL_/][\pL\pN_./<>,:()-]*[\pL\pN_>)]$|^\pL$|^\./\w+$|^[\d.]+:\d+$`)

// Literal keeps the job file from taking any of text for a variable.
func Literal(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// Quote spells text as a YAML scalar that means only itself.
func Quote(text string) string {
	if plain.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(Literal(text))
}

// Page is the text of a job file.
type Page struct{ strings.Builder }

// Line writes a line, whose arguments must be YAML already.
func (p *Page) Line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// Set writes a key, unless its value is empty.
func (p *Page) Set(key, value string) {
	if value != "" {
		p.Line("%s: %s", key, Quote(value))
	}
}

// Comment wraps text, which may hold anything, after a lead such as "# - ".
func (p *Page) Comment(lead, text string) {
	current := lead
	for _, word := range strings.Fields(strings.ToValidUTF8(text, "?")) {
		if !printable(word) {
			word = strconv.Quote(word)
		}
		if len(current) > len(lead) && len(current)+len(word) > commentWidth {
			p.Line("%s", strings.TrimSpace(current))
			current = "#" + strings.Repeat(" ", len(lead)-1)
		}
		current += word + " "
	}
	p.Line("%s", strings.TrimSpace(current))
}
