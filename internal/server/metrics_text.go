package server

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// textFormat is Prometheus's exposition format, which is little enough to write without a library.
const textFormat = "text/plain; version=0.0.4; charset=utf-8"

var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// label is a name and its value, as they are written.
type label string

func labelled(name, value string) label {
	return label(name + `="` + labelEscapes.Replace(strings.ToValidUTF8(value, "\uFFFD")) + `"`)
}

// samples writes those of one metric for one job.
type samples struct {
	out  io.Writer // a failure to write means that the scraper has gone
	name string
	job  label
}

func (s samples) add(value float64, labels ...label) {
	fmt.Fprintf(s.out, "%s{%s", s.name, s.job)
	for _, l := range labels {
		fmt.Fprint(s.out, ",", l)
	}
	fmt.Fprintf(s.out, "} %s\n", strconv.FormatFloat(value, 'f', -1, 64))
}

func (s samples) count(n int64, labels ...label) { s.add(float64(n), labels...) }

func (s samples) flag(set bool, labels ...label) {
	if set {
		s.add(1, labels...)
	} else {
		s.add(0, labels...)
	}
}

// known adds no sample for nil, since any number would be a claim.
func (s samples) known(value *float64) {
	if value != nil {
		s.add(*value)
	}
}

func (s samples) moment(t *time.Time, labels ...label) {
	if t != nil {
		s.add(float64(t.UnixMilli())/1000, labels...)
	}
}

func (s samples) suffixed(suffix string) samples {
	s.name += suffix
	return s
}
