// Package figures sums up measurements, and prints them as Markdown tables.
package figures

import (
	"fmt"
	"slices"
	"strings"
)

// Median returns the middle one of at least one value, or the mean of the middle two.
func Median[T ~int64 | ~float64](values []T) T {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Header returns the lines that start a table, after an empty one.
func Header(names ...string) string {
	return fmt.Sprintf("\n%s|%s\n", Row(names...), strings.Repeat("---|", len(names)))
}

// Row returns one line of a table.
func Row(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |\n" }
