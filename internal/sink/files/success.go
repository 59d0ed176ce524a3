package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/weir/weir/internal/ledger"
)

const sealVersion = 1

// sealContent is a _SUCCESS file.
type sealContent struct {
	Version  int          `json:"version"`
	Job      string       `json:"job"`
	Topic    string       `json:"topic,omitempty"`
	Bucket   string       `json:"bucket"`
	Start    time.Time    `json:"start"`
	End      time.Time    `json:"end"`
	Revision int64        `json:"revision"`
	SealedAt time.Time    `json:"sealed_at"`
	Rows     int64        `json:"rows"`
	LateRows int64        `json:"late_rows"`
	Files    []sealedFile `json:"files"`
}

type sealedFile struct {
	Path   string `json:"path"`
	Rows   int64  `json:"rows"`
	Bytes  int64  `json:"bytes"`
	CRC32C string `json:"crc32c"`
}

func (s *Sink) sealContent(seal ledger.File, files []ledger.File) sealContent {
	content := sealContent{
		Version: sealVersion, Job: s.Job.Name, Topic: seal.Topic, Bucket: seal.Bucket, Start: utc(seal.Start), End: utc(seal.End),
		Revision: seal.Number, SealedAt: time.Now().UTC().Truncate(time.Second), Rows: seal.Rows, LateRows: seal.Late, Files: []sealedFile{},
	}
	for _, f := range files {
		content.Files = append(content.Files, sealedFile{f.Path, f.Rows, f.Size, fmt.Sprintf("%08x", f.CRC32C)})
	}
	return content
}

func utc(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// recallSeal carries on from a forgotten seal that is still in the sink, so that its revision never goes back.
func (s *Sink) recallSeal(ctx context.Context, b *closing) error {
	if !b.forgotten {
		return nil
	}
	text, err := s.Store.Read(ctx, b.sample.SealPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var old sealContent
	if err == nil && json.Unmarshal(text, &old) == nil { // another program's is no revision of ours
		b.last.Number, b.last.Late = old.Revision, old.LateRows
	}
	return err
}
