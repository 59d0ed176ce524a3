package job

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/magiconair/properties"

	"github.com/weir/weir/internal/bounded"
)

const propertiesFix = "name a file of Kafka client properties, such as client.properties"

// securityProperty finds, in a line's value, a property that must not go unread, or be quoted as part of a path or an address.
var securityProperty = regexp.MustCompile(`(security\.protocol|ssl\.key(?:store)?\.password|ssl\.truststore\.password|sasl\.password|sasl\.jaas\.config)\s*=`)

// Properties are Kafka client properties, by their names in lower case. Package kafka gives them their meaning.
type Properties map[string]Property

// Property is one value, which may be a secret, and its place.
type Property struct {
	Value string
	Where string // a file, a line of the job file or a flag, for errors
	dir   string
}

// String keeps the value out of anything that prints a job.
func (p Property) String() string { return "(a property in " + p.Where + ")" }

// Path returns the file that name, a part of the value, stands for.
func (p Property) Path(name string) (string, error) {
	return parseFile(value{shape: scalar, where: p.Where, name: "a file's path", text: name}, p.dir)
}

// With returns a copy in which a flag overrides the named property.
func (p Properties) With(name, text, flag string) Properties {
	with := Properties{}
	maps.Copy(with, p)
	with[name] = Property{Value: text, Where: flag}
	return with
}

// RegistryLogins are the properties that can hold a schema registry's USER:PASSWORD.
var RegistryLogins = []string{"schema.registry.basic.auth.user.info", "basic.auth.user.info"}

// LogIn returns a registry's URL, which may be nil, with the properties' login unless it has its own.
func (p Properties) LogIn(registry *url.URL) *url.URL {
	for _, name := range RegistryLogins {
		if login := p[name].Value; login != "" && registry != nil && registry.User == nil {
			user, password, _ := strings.Cut(login, ":")
			with := *registry
			with.User = url.UserPassword(user, password)
			return &with
		}
	}
	return registry
}

// parseProperties reads a file's path, or a mapping.
func parseProperties(v value, dir string) (Properties, error) {
	if v.shape == mapping || v.shape == null {
		p := Properties{}
		return p, p.addEntries("", v, dir)
	}
	if v.shape == list || strings.Contains(v.text, "=") && filepath.Ext(v.text) != ".properties" { // it may hold a secret
		return nil, v.errorf("%s takes a file's path, or keys and their values", v.name).Try("write one `name: value` a line, with a colon in place of = and no dash before it")
	}
	path, err := parseFile(v, dir)
	if err != nil {
		return nil, err
	}
	data, err := bounded.ReadFile(path, maxFileBytes)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, v.errorf("cannot read the properties file %s: %v", quote(path), pathErr.Err).Try(propertiesFix)
	} else if err != nil {
		return nil, v.wrap(err, propertiesFix)
	}
	return parsePropertiesFile(path, data)
}

// addEntries joins nested keys with dots and a list's items with commas, as Spring's YAML does.
func (p Properties) addEntries(prefix string, section value, dir string) error {
	for _, v := range section.items {
		name := prefix + strings.ToLower(v.key)
		if v.shape == mapping {
			if err := p.addEntries(name+".", v, dir); err != nil {
				return err
			}
			continue
		}
		if first, ok := p[name]; ok {
			return v.errorf("this property is given twice, first at %s", first.Where).Try("keep one of them")
		}
		texts := []string{v.text}
		for _, item := range v.items {
			if item.shape == mapping || item.shape == list {
				return item.errorf("a property's list holds only words").Try("put quotes round a value that starts with a bracket")
			}
			texts = append(texts, item.text)
		}
		p[name] = Property{Value: strings.TrimSpace(strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), ",")), Where: v.where, dir: dir}
	}
	return nil
}

func parsePropertiesFile(path string, data []byte) (Properties, error) {
	parsed, err := ParseJavaProperties(path, data)
	if err != nil {
		return nil, err
	}
	p := Properties{}
	for _, name := range parsed.Keys() {
		text, _ := parsed.Get(name)
		tidy := strings.ToLower(strings.TrimSpace(name))
		if _, exact := parsed.Get(tidy); !exact || name == tidy { // of two spellings, the one that Java reads
			p[tidy] = Property{Value: strings.TrimSpace(text), Where: path, dir: filepath.Dir(path)}
		}
	}
	return p, nil
}

// ParseJavaProperties reads the text of a file at path, with names as they are spelled. Its errors quote none of it.
func ParseJavaProperties(path string, data []byte) (*properties.Properties, error) {
	file := value{where: path}
	switch {
	case len(data) > maxFileBytes:
		return nil, file.errorf("the file is larger than %d KB", maxFileBytes>>10).Try(propertiesFix)
	case !utf8.Valid(data) || bytes.ContainsRune(data, 0):
		return nil, file.errorf("the file is not UTF-8 text").Try("save it as UTF-8")
	}
	// The library continues a line only over a single line-end character, and not at the end of the file.
	source := joinSurrogates(lineEnds.Replace(string(data))) + "\n\n"
	parsed, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(source))
	if err != nil { // its text can quote the file
		return nil, file.errorf(`the file is not in Java's properties format: a line starts with = or :, or a \u lacks its four digits`).
			Try(`write one name=value a line, with each backslash doubled`)
	}
	for _, name := range parsed.Keys() {
		text, _ := parsed.Get(name)
		if swallowed := securityProperty.FindStringSubmatch(outsideJAAS(name, text)); swallowed != nil {
			return nil, file.errorf("%s is inside the value of another property", swallowed[1]).
				Try(`start it on a line of its own, and take any \ off the end of the line before it`)
		}
	}
	return parsed, nil
}

var backslashOrSurrogates = regexp.MustCompile(`\\\\|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})`)

// joinSurrogates reads the two escapes that Java writes for a character past U+FFFF, which the library would spoil.
func joinSurrogates(source string) string {
	return backslashOrSurrogates.ReplaceAllStringFunc(source, func(escape string) string {
		var high, low rune
		if _, err := fmt.Sscanf(escape, `\u%4x\u%4x`, &high, &low); err != nil {
			return escape
		}
		return string(utf16.DecodeRune(high, low))
	})
}

// outsideJAAS leaves out a login module's options, some of which are named like properties.
func outsideJAAS(name, text string) string {
	if strings.HasSuffix(strings.ToLower(name), "jaas.config") {
		return text[strings.LastIndexByte(text, ';')+1:]
	}
	return text
}

// logIn gives every registry of the job the login in its properties.
func (j *Job) logIn() {
	j.Default.Format.Registry = j.Source.Properties.LogIn(j.Default.Format.Registry)
	for name, topic := range j.Topics {
		topic.Format.Registry = j.Source.Properties.LogIn(topic.Format.Registry)
		j.Topics[name] = topic
	}
}
