// Package must ends a benchmark at an error that leaves it nothing to measure.
package must

import "log"

// Do exits if there is an error.
func Do(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Get returns the value, or exits if there is an error.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}
