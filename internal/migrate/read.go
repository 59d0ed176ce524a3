package migrate

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

const (
	maxFileBytes = 512 << 10
	maxDepth     = 32
)

func readFile(path string) (*setting, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, halt.Errorf(halt.Usage, "%w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	switch {
	case err != nil:
		return nil, halt.Errorf(halt.Usage, "%w", err)
	case len(data) > maxFileBytes:
		return nil, halt.Errorf(halt.Usage, "%s is larger than %d KB", path, maxFileBytes>>10).Try(filesFix)
	}
	return parseFile(path, data)
}

// parseFile tells JSON from properties by the name or the first character. Its errors quote none of the file.
func parseFile(path string, data []byte) (*setting, error) {
	file := &setting{key: path, shape: object}
	if start := bytes.TrimSpace(data); strings.HasSuffix(path, ".json") || bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		return file, parseJSON(file, data)
	}
	parsed, err := job.ParseJavaProperties(path, data)
	if err != nil {
		return nil, err
	}
	for _, name := range parsed.Keys() {
		text, _ := parsed.Get(name)
		file.add(&setting{key: name, value: strings.TrimSpace(text)})
	}
	return file, nil
}

func parseJSON(file *setting, data []byte) error {
	d := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowDuplicateNames(true))
	_, err := readValue(d, file)
	if err == nil {
		if _, err = d.ReadToken(); errors.Is(err, io.EOF) {
			return nil
		}
	}
	at := d.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at = syntax.ByteOffset
	}
	line := 1 + bytes.Count(data[:min(at, int64(len(data)))], []byte("\n"))
	return halt.Errorf(halt.Usage, "%s:%d: this is not one JSON value in UTF-8, of at most %d levels", file.key, line, maxDepth).
		Try("look there for a comment, a curly quote, or a comma too many or too few")
}

// readValue reports false for a null, which both tools take for a setting that is not given.
func readValue(d *jsontext.Decoder, into *setting) (bool, error) {
	token, err := d.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return false, err
	case d.StackDepth() > maxDepth:
		return false, errors.ErrUnsupported
	case token.Kind() == '{':
		into.shape = object
	case token.Kind() == '[':
		into.shape = list
	default:
		into.value = token.String()
		return true, nil
	}
	for d.PeekKind() != '}' && d.PeekKind() != ']' {
		item := &setting{}
		if into.shape == object {
			if token, err = d.ReadToken(); err != nil {
				return false, err
			}
			item.key = token.String()
		}
		given, err := readValue(d, item)
		if err != nil {
			return false, err
		}
		if given || into.shape == list { // in a list, a null keeps its place as empty text
			into.add(item)
		}
	}
	_, err = d.ReadToken()
	return true, err
}
