package migrate

import (
	"regexp"
	"strings"
	"time"
)

var (
	jodaToken = regexp.MustCompile(`(?s)'(?:[^']|'')*'|[A-Za-z]+(?:-[A-Za-z]+)*|.`)

	// Java's Y is the year of the week, and its Z does not read the letter Z.
	jodaLetters = strings.NewReplacer("Y", "y", "ZZ", "XXX", "Z", "XX")
	// These are unknown to Weir or, worse, mean something else to it.
	jodaOnly = regexp.MustCompile(`[CGKekwxuX]|ZZZ`)

	// letterUnits are the spans that letters tell apart, from the shortest. Months and years are whole days.
	letterUnits = []struct {
		letters string
		unit    time.Duration
	}{{"S", time.Millisecond}, {"s", time.Second}, {"m", time.Minute}, {"Hh", time.Hour}}
)

// fromJoda respells each run of letters in a Joda-Time pattern, as both tools use, and each piece of text.
func fromJoda(pattern string, letters, text func(string) string) (spelled string, ok bool) {
	ok = true
	spelled = jodaToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch first := token[0] | 0x20; {
		case token == "'":
			ok = false
		case token == "''":
			return text("'")
		case token[0] == '\'':
			return text(strings.ReplaceAll(token[1:len(token)-1], "''", "'"))
		case first >= 'a' && first <= 'z':
			ok = ok && !jodaOnly.MatchString(token)
			return letters(jodaLetters.Replace(token))
		}
		return text(token)
	})
	return spelled, ok
}

// javaPattern returns the time.format that reads what a Joda pattern does.
func javaPattern(pattern string) (string, bool) {
	const quote = "\x00" // until neighbouring texts are joined: two quotes in a row would be an apostrophe
	spelled, ok := fromJoda(pattern, func(letters string) string { return letters }, func(text string) string {
		if text = strings.ReplaceAll(text, "'", "''"); strings.Trim(text, " -/:.,'") == "" {
			return text
		}
		return quote + text + quote
	})
	return strings.NewReplacer(quote+quote, "", quote, "'").Replace(spelled), ok
}

// folders is the part of sink.path that writes what a Joda pattern does.
type folders struct {
	template string
	unit     time.Duration // the shortest span that it tells apart, up to a day
	named    bool          // it spells months or days as words
}

func foldersOf(pattern string) (f folders, ok bool) {
	var used string
	plain := true
	f.template, ok = fromJoda(pattern, func(letters string) string {
		used += letters + " "
		return "{time:" + letters + "}"
	}, func(text string) string {
		plain = plain && isTemplateText(text)
		return text
	})
	f.unit, f.named = day, strings.Contains(used, "MMM") || strings.ContainsAny(used, "Ea")
	for _, u := range letterUnits {
		if strings.ContainsAny(used, u.letters) {
			f.unit = min(f.unit, u.unit)
		}
	}
	return f, ok && plain
}

// isTemplateText reports whether a template would take text for itself.
func isTemplateText(text string) bool { return !strings.ContainsAny(text, "{}") }
