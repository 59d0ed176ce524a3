package app

import (
	"cmp"
	"log/slog"
	"net/url"
	"sync"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/lines"
	"github.com/weir/weir/internal/format/parquet"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/source"
	"github.com/weir/weir/internal/source/kafka"
	"github.com/weir/weir/internal/source/kinesis"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/store/hdfs"
	"github.com/weir/weir/internal/store/local"
	"github.com/weir/weir/internal/store/s3"
)

func suppliers(src job.Source) func(source.Limits) (source.Supplier, error) {
	if src.IsKinesis() {
		open := sync.OnceValues(func() (*kinesis.Stream, error) { return kinesis.Open(src.Kinesis) })
		return func(limits source.Limits) (source.Supplier, error) {
			stream, err := open()
			if err != nil {
				return nil, err
			}
			return stream.Supplier(limits), nil
		}
	}
	return func(limits source.Limits) (source.Supplier, error) {
		src := src
		if limits.Topic != "" {
			src.Topics, src.Pattern, src.Exclude = []string{limits.Topic}, nil, nil
		}
		return kafka.Open(src, limits)
	}
}

// checkSource refuses properties that are wrong or unsafe, and logs those that have no effect.
func checkSource(src job.Source, log *slog.Logger) error {
	if src.IsKinesis() {
		return nil
	}
	config, err := kafka.Configure(src, kafka.Landing)
	if err == nil {
		config.LogIgnored(log)
	}
	return err
}

// openStore reaches u with the sink's settings for its kind of store.
func openStore(u *url.URL, settings job.Sink, spoolDir string) (store.Store, error) {
	switch u.Scheme {
	case "hdfs":
		return hdfs.Open(u, settings.Kerberos)
	case "s3":
		return s3.Open(u, settings.S3, spoolDir)
	default:
		return local.Open(u.Path), nil
	}
}

func writers(s job.Sink) func() format.Writer {
	newWriter := map[job.FileFormat]func(job.Compression) format.Writer{
		job.JSONLines: lines.NewJSON,
		job.Text:      lines.NewText,
		job.CSVFile:   lines.CSV{EscapeFormulas: s.EscapeFormulas}.NewWriter,
		job.TSVFile:   lines.CSV{EscapeFormulas: s.EscapeFormulas, Tabs: true}.NewWriter,
		job.Grid:      lines.NewGrid,
		job.Parquet:   parquet.NewWriter,
	}[s.Format]
	return func() format.Writer { return newWriter(s.Compression) }
}

func codec(s job.Sink) format.Codec {
	if s.Kind == job.Iceberg { // the sink adds that column, and a record read again may not give it the same value
		return parquet.Overlooking{Codec: parquet.NewCodec(s.Compression), Column: job.EventTimeColumn}
	}
	return map[job.FileFormat]func(job.Compression) format.Codec{
		job.JSONLines: lines.NewJSONCodec,
		job.Text:      lines.NewTextCodec,
		job.CSVFile:   lines.CSV{}.NewCodec,
		job.TSVFile:   lines.CSV{Tabs: true}.NewCodec,
		job.Parquet:   parquet.NewCodec,
	}[s.Format](s.Compression)
}

// codecs reads the sink's files by the compression that each was written with.
func codecs(s job.Sink) func(job.Compression) format.Codec {
	return func(c job.Compression) format.Codec {
		written := s
		written.Compression = cmp.Or(c, s.Compression)
		return codec(written)
	}
}

func extensions(s job.Sink) func(job.Compression) string {
	known := map[job.Compression]string{}
	for _, c := range []job.Compression{job.Uncompressed, job.Snappy, job.Gzip, job.Zstd} {
		s.Compression = c
		known[c] = writers(s)().Extension()
	}
	return func(c job.Compression) string { return known[c] }
}
