package migrate

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/draft"
)

var (
	notInVariable = regexp.MustCompile(`\W`)
	variableName  = regexp.MustCompile(`^[A-Za-z_]\w*$`)

	// A password in a URL ends at the last @, as the job file reads it.
	urlPassword = regexp.MustCompile(`(?is)^\s*[\w+.:-]+://[^:/]*:(.*)@|[?&](?:ssl)?password=([^&]*)`)
)

// variable returns a reference to a variable, which the job's comments explain.
func (m *migration) variable(name, holds string) string {
	if !slices.ContainsFunc(m.Variables, func(v Variable) bool { return v.Name == name }) {
		m.Variables = append(m.Variables, Variable{name, holds})
	}
	return "${" + name + "}"
}

func asVariable(name string) string {
	return strings.ToUpper(notInVariable.ReplaceAllString(name, "_"))
}

// secret returns the YAML that stands for a setting: Druid's own variable if it names one, or else a new one.
func (m *migration) secret(name string, s *setting) string {
	s.takeAll()
	if own := s.get("variable").peek(); variableName.MatchString(own) {
		return m.variable(own, "the value of "+s.name())
	}
	s.value = "" // not even a reference to a config provider is left
	return m.variable(asVariable(name), "the value of "+s.name())
}

// hideLogin returns text as YAML, with a variable in place of each password if it is a URL.
func (m *migration) hideLogin(text, name, origin string) string {
	var spelled string
	done := 0
	for i, at := range urlPassword.FindAllStringSubmatchIndex(text, -1) {
		start, end := max(at[2], at[4]), max(at[3], at[5])
		variable, holds := asVariable(name)+"_PASSWORD", "the password in "+origin
		if i > 0 {
			variable, holds = variable+"_"+strconv.Itoa(i+1), "the next password in "+origin
		}
		spelled, done = spelled+draft.Literal(text[done:start])+m.variable(variable, holds), end
	}
	if done == 0 {
		return draft.Quote(text)
	}
	return strconv.Quote(spelled + draft.Literal(text[done:]))
}
