package job

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	yamlparser "github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

// parseYAML returns the one document in data, with its aliases, merges and variables resolved.
func parseYAML(file string, data []byte, lookUp func(name string) (string, bool)) (value, error) {
	d := document{file: file, lookUp: lookUp, anchors: map[string]anchor{}}
	source, err := d.cleanText(data)
	if err != nil {
		return value{}, err
	}
	tokens := lexer.Tokenize(mask(source) + "\n") // the lexer drops a tag that ends the file
	if err := d.checkTokens(tokens); err != nil {
		return value{}, err
	}
	parsed, err := yamlparser.Parse(tokens, 0, yamlparser.AllowDuplicateMapKey())
	if err != nil {
		return value{}, d.syntaxError(err, strings.Split(source, "\n"))
	}
	body, err := d.onlyBody(parsed)
	if err != nil {
		return value{}, err
	}
	return d.convert(body)
}

func (d *document) line(n int) value { return value{where: fmt.Sprintf("%s:%d", d.file, n)} }

func (d *document) at(t *token.Token) value {
	if t == nil || t.Position == nil {
		return d.line(1)
	}
	return d.line(t.Position.Line)
}

var (
	quotedInMessage  = regexp.MustCompile(`(?s)".*"|'[^']*'$`)
	unquotedTemplate = regexp.MustCompile(`(path|file): +\{`)
)

// syntaxError keeps the library's cause, but nothing that it quotes from the file.
func (d *document) syntaxError(err error, lines []string) error {
	at, cause := d.line(1), "it cannot be read"
	fix := "check this line's indentation and the one before, and put quotes round a value that holds \": \" or \" #\", or starts with a symbol"
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		t := syntax.GetToken()
		at, cause = d.at(t), syntax.GetMessage()
		if !strings.Contains(cause, "' or '") {
			cause = quotedInMessage.ReplaceAllString(cause, "…")
		}
		if t != nil && t.Position != nil && unquotedTemplate.MatchString(lines[min(max(t.Position.Line, 1), len(lines))-1]) {
			fix = `put the template in quotes, as in path: "{topic}/{time:yyyy-MM-dd}"`
		}
	}
	return at.errorf("invalid YAML: %s", cause).Try("%s", fix)
}

func (d *document) onlyBody(file *ast.File) (ast.Node, error) {
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, d.at(doc.Body.GetToken()).errorf("a second YAML document starts here, but a file holds one job").Try("remove the ---, or give each job its own file")
		}
		body = doc.Body
	}
	if body == nil {
		return nil, d.line(1).errorf("the job file is empty").Try("give it at least source.brokers, source.topics and sink.url")
	}
	return body, nil
}
