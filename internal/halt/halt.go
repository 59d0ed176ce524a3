// Package halt marks the errors that waiting cannot cure. A running job takes
// any other error for an outage, and tries again.
package halt

import (
	"errors"
	"fmt"
)

// Kind says why Weir stops. Its value is the exit status.
type Kind int

// The reasons to stop.
const (
	Failed   Kind = 1 // the work cannot be done
	Usage    Kind = 2 // the command line or the job file is wrong
	Mismatch Kind = 3 // data was lost, or the ledger does not match its source or sink
	Behind   Kind = 4 // the lag is more than was allowed
)

// Error is a cause that needs a person, with what they can do about it.
type Error struct {
	Kind  Kind
	Cause error
	Next  string // the next step; the word JOB stands for the job as the user named it
}

// Errorf returns an Error whose cause is formatted as by fmt.Errorf.
func Errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Cause: fmt.Errorf(format, args...)}
}

// Try sets the next step, and returns e.
func (e *Error) Try(format string, args ...any) *Error {
	e.Next = fmt.Sprintf(format, args...)
	return e
}

func (e *Error) Error() string { return e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }

// Is reports whether err holds an Error.
func Is(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}
