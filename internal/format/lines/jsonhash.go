package lines

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/format/digest"
)

// errNotJSON leaves out the decoder's own words, which quote the data.
var errNotJSON = errors.New("it is not JSON")

// jsonHasher hashes every byte of a JSON text but for its objects' null members and the order of the others.
type jsonHasher struct {
	text    []byte
	input   bytes.Buffer
	decoder jsontext.Decoder
	members []member // of the objects that are open
}

type member struct{ name, value uint64 }

var asSent = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func (h *jsonHasher) hash(text []byte) (uint64, error) {
	h.text, h.input, h.members = text, *bytes.NewBuffer(text), h.members[:0]
	h.decoder.Reset(&h.input, asSent...)
	hash, err := h.value()
	rest := text[h.decoder.InputOffset():]
	if err != nil || len(bytes.TrimLeft(rest, " \t\r\n")) > 0 {
		return 0, errNotJSON
	}
	return digest.Chain(hash, digest.Of(rest)), nil
}

// token hashes the next token with the space before it, which in a CSV field may be part of a string.
func (h *jsonHasher) token() (uint64, jsontext.Kind, error) {
	start := h.decoder.InputOffset()
	token, err := h.decoder.ReadToken()
	return digest.Of(bytes.TrimPrefix(h.text[start:h.decoder.InputOffset()], []byte(","))), token.Kind(), err
}

func (h *jsonHasher) value() (uint64, error) {
	hash, kind, err := h.token()
	switch kind {
	case '[':
		hash, err = h.elements(hash)
	case '{':
		hash, err = h.object(hash)
	default:
		return hash, err
	}
	if err != nil {
		return 0, err
	}
	closer, _, err := h.token()
	return digest.Chain(hash, closer), err
}

func (h *jsonHasher) elements(hash uint64) (uint64, error) {
	for h.decoder.PeekKind() != ']' {
		element, err := h.value()
		if err != nil {
			return 0, err
		}
		hash = digest.Chain(hash, element)
	}
	return hash, nil
}

func (h *jsonHasher) object(hash uint64) (uint64, error) {
	start := len(h.members)
	for h.decoder.PeekKind() != '}' {
		name, _, err := h.token()
		if err != nil {
			return 0, err
		}
		null := h.decoder.PeekKind() == 'n'
		value, err := h.value()
		if err != nil {
			return 0, err
		}
		if !null {
			h.members = append(h.members, member{name, value})
		}
	}
	// Members of one name keep their order, since readers take the last.
	slices.SortStableFunc(h.members[start:], func(a, b member) int { return cmp.Compare(a.name, b.name) })
	for _, m := range h.members[start:] {
		hash = digest.Chain(hash, digest.Chain(m.name, m.value))
	}
	h.members = h.members[:start]
	return hash, nil
}
