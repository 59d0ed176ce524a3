package job

import "net/url"

// Program is the part of a job that a Go program supplies. The weir command cannot land such a job.
type Program string

// The parts.
const (
	MapProgram   Program = "map"   // it turns each record into rows of JSON
	BatchProgram Program = "batch" // it is the sink
)

// finishProgram refuses the keys that have no meaning beside a program, and makes a batch program the sink.
func (j *Job) finishProgram(given settings) error {
	var foreign []string
	switch j.Program {
	case MapProgram: // these give each record one row at most, or read its bytes
		foreign = []string{
			"dedupe", "aggregate", "per_topic", "sink.key",
			"format.value", "format.envelope", "format.registry", "format.schema", "format.encoding",
		}
	case BatchProgram:
		foreign = []string{"sink", "format", "time", "filter", "derive", "dedupe", "aggregate", "per_topic"}
		j.Sink, j.Default.Format.Value = Sink{Kind: Handler, URL: &url.URL{Scheme: "program"}}, Bytes
	}
	for _, key := range foreign {
		if v := given[key]; v.given() {
			return v.errorf("%s cannot be used with program: %s", key, j.Program).Try("remove it, and do that in the program")
		}
	}
	return nil
}
