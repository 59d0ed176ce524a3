// Command dockerlint reads a Dockerfile on standard input with BuildKit's parser, and fails on any error or warning.
// It is a module of its own, to keep BuildKit out of Weir's.
package main

import (
	"log"
	"os"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

func main() {
	file, err := parser.Parse(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	for _, warning := range file.Warnings {
		log.Fatal(warning.Short)
	}
	fail := func(rule, _, _, message string, _ []parser.Range) { log.Fatal(rule, ": ", message) }
	if _, _, err := instructions.Parse(file.AST, linter.New(&linter.Config{Warn: fail})); err != nil {
		log.Fatal(err)
	}
}
