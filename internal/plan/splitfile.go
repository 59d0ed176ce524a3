package plan

import (
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weir/weir/internal/halt"
)

// MaxSplits is the most that are planned, or read from a file.
const MaxSplits = 10_000

const maxSplitsBytes = 64 << 20

// ReadSplits reads what weir plan printed, and reports whether they follow their partitions.
func ReadSplits(name string, file io.Reader) (splits []Split, endless bool, _ error) {
	refuse := func(format string, args ...any) ([]Split, bool, error) {
		return nil, false, halt.Errorf(halt.Usage, "%s, split %d: "+format, append([]any{name, len(splits) + 1}, args...)...).Try("give lines that weir plan JOB printed, as they are")
	}
	limited := &io.LimitedReader{R: file, N: maxSplitsBytes}
	values := jsontext.NewDecoder(transform.NewReader(limited, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	for {
		var s Split
		err := json.UnmarshalDecode(values, &s, json.RejectUnknownMembers(true))
		switch {
		case limited.N == 0 || err == nil && len(splits) == MaxSplits:
			return refuse("there are more than %d splits, or %d MB of them", MaxSplits, maxSplitsBytes>>20)
		case errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return splits, endless, nil
		case err != nil:
			return refuse("%w", err)
		case s.Job == "" || s.Ledger == "" || len(s.Pieces) == 0:
			return refuse("it lacks a job, a ledger or spans")
		case slices.ContainsFunc(s.Pieces, func(p Piece) bool { return p.First < 0 || p.span().Next < p.First }):
			return refuse("a span starts below 0, or ends before it starts")
		}
		if len(splits) == 0 {
			endless = s.Pieces[0].Next == nil
		}
		if slices.ContainsFunc(s.Pieces, func(p Piece) bool { return (p.Next == nil) != endless }) {
			return refuse("some spans end and others do not, so they cannot be one run")
		}
		splits = append(splits, s)
	}
}
