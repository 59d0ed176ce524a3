package halt

import (
	"errors"
	"regexp"
	"strings"
)

var (
	// jobWord stands for the job in a next step, where it follows a command.
	jobWord      = regexp.MustCompile(`(weir [a-z ]+ )JOB\b`)
	plainInShell = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
)

// NextStep returns what a person can do about an error, if it says. Job is the arguments that name the job, ready for a shell.
func NextStep(err error, job string) string {
	stop, ok := errors.AsType[*Error](err)
	if !ok {
		return ""
	}
	return jobWord.ReplaceAllStringFunc(stop.Next, func(command string) string { return strings.TrimSuffix(command, "JOB") + job })
}

// ShellWord quotes text, if it must, so that a command that we print can be pasted.
func ShellWord(text string) string {
	if plainInShell.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
