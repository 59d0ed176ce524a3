package job

import (
	"path/filepath"
	"strings"

	"github.com/weir/weir/internal/bucket"
)

const (
	defaultMaxFileSize = 1 << 30

	commandFix = "write a list of the program and its arguments, such as [./add-partition.sh, orders]"
)

// Command is a program to run without a shell.
type Command struct {
	Args []string // the program first; none for no command
	Dir  string   // the job file's
}

// parseCommand takes a single value for a program alone, since only a shell could split it.
func parseCommand(v value, dir string) (Command, error) {
	c, items := Command{Dir: dir}, v.items
	if v.shape == scalar {
		items = []value{v}
	}
	if v.shape == mapping || len(items) == 0 {
		return c, v.errorf("%s is not a command", v.name).Try(commandFix)
	}
	for _, item := range items {
		if item.shape != scalar || strings.ContainsRune(item.text, 0) {
			return c, item.or(v).errorf("each word of %s must be plain text", v.name).Try("put it in quotes")
		}
		c.Args = append(c.Args, item.text)
	}
	switch program := c.Args[0]; {
	case strings.TrimSpace(program) == "":
		return c, v.errorf("%s names no program", v.name).Try(commandFix)
	case v.shape == scalar && strings.ContainsAny(program, " \t\n"):
		return c, v.errorf("%s is run without a shell, so it cannot be one line with spaces", v.name).Try(commandFix)
	case strings.Contains(program, "/"):
		u, err := parseLocal(v, "file", dir, program, commandFix)
		if err != nil {
			return c, err
		}
		c.Args[0] = filepath.FromSlash(u.Path)
	}
	return c, nil
}

// checkSeals refuses what waits for a seal, if no bucket would ever get one.
func (s *Sink) checkSeals(given settings, layout *bucket.Layout) error {
	for key, waits := range map[string]bool{"sink.publish": s.Sealed, "sink.on_seal": len(s.OnSeal.Args) > 0} {
		switch {
		case waits && s.Kind != Files:
			return given[key].errorf("%s is only for plain files, whose buckets are sealed", key).Try("remove it, or change sink.url")
		case waits && !layout.Timed():
			return given[key].errorf("%s waits for a bucket to end, but neither sink.path nor sink.file holds a time", key).
				Try("add one such as {time:yyyyMMddHH}, or remove %s", key)
		}
	}
	return nil
}
