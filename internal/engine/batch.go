package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/source"
)

const (
	// A batch is read again for a new schema only so often, and only below this share of its size.
	maxRereads  = 3
	rereadShare = 4

	// minJudged is the fewest records of a topic that max_rejects judges.
	minJudged = 100
)

// add puts a run in the batch, in as many parts as the decoder makes of it.
func (l *lane) add(reading, working context.Context, run *source.Run) error {
	p := run.Partition
	if at := l.tracks.reading(p).next; run.Span.First != at { // its span would cover records that were never read
		return halt.Errorf(halt.Failed, "%s: refusing records from offset %d while at offset %d, which is a fault in Weir", p, run.Span.First, at)
	}
	for rest := run.Records; len(rest) > 0; {
		t := l.tracks.reading(p)
		outcomes, cause := l.decoder.Decode(reading, p, rest)
		outcomes.Cursor = t.ID
		if err := screen(reading, l.builder, l.vetoes, p, &outcomes); errors.Is(err, sink.ErrNewSchema) {
			return l.changeSchema(working, p)
		} else if halt.Is(err) {
			l.tracks.seek(p)
			return topicHalt{p.Topic, err}
		} else if err != nil {
			l.await(reading, p, err)
			return nil
		}
		if err := l.builder.Append(p, &outcomes); err != nil {
			return l.startOver(working, err)
		}
		t.newest = max(t.newest, outcomes.Newest(time.Now().UnixMicro()))
		if t.opening == 0 && outcomes.Rows.Len() > 0 {
			t.opening = min(outcomes.Rows.Times[0], t.newest)
		}
		l.noteRejects(p, outcomes.Rejects)
		span := ledger.Span{Kind: ledger.Read, Span: run.Span, Counts: outcomes.Counts()}
		if rest = rest[span.Read():]; len(rest) == 0 {
			l.tracks.advance(p, span, run.Token)
			return nil
		}
		// What comes before a halt lands, so that a reset past it skips nothing else.
		if span.Next = rest[0].Offset; span.Next > t.next {
			l.tracks.advance(p, span, "") // the run's token is for its end
		}
		if halt.Is(cause) {
			return l.confirm(working, p, span.Next, cause)
		} else if cause != nil {
			if reading.Err() == nil {
				l.Log.Warn("waiting to decode", "partition", p, "error", cause)
				l.topicWaits.note("schema of "+p.Topic, cause)
			}
			l.tracks.rest(p.Topic, time.Now()) // its schemas may be out of reach while the other topics' are not
			return nil
		}
	}
	l.tracks.advance(p, ledger.Span{Kind: ledger.Read, Span: run.Span}, run.Token)
	return nil
}

func screen(ctx context.Context, b sink.Builder, vetoes []sink.Veto, p record.Partition, outcomes *record.Outcomes) error {
	for _, veto := range vetoes {
		veto(p, outcomes)
	}
	return b.Screen(ctx, p, outcomes)
}

// reread reads a batch's spans again, and no further: new records could fail it again, and so for ever.
func (l *lane) reread(cursors []ledger.Cursor, vetoes []sink.Veto, why *sink.Reread) {
	l.Log.Info("reading a batch again", "cause", why.Cause)
	limits := map[int64]int64{}
	for _, c := range cursors {
		if limits[c.ID] = c.Next; why.Until != nil {
			limits[c.ID] = min(c.Next, why.Until[c.Partition])
		}
	}
	if l.vetoes, l.deadline = vetoes, time.Now().Add(l.Job.Commit.Every); why.Veto != nil {
		l.vetoes = append(l.vetoes, why.Veto)
	}
	l.tracks.confine(limits)
}

func (l *lane) noteRejects(p record.Partition, rejects []record.Reject) {
	if len(rejects) > 0 && l.firstReject == "" {
		l.firstReject = fmt.Sprintf("%s@%d: %s", p, rejects[0].Record.Offset, rejects[0].Reason)
	}
	if len(rejects) > 0 && l.early && l.Job.Topic(p.Topic).Format.MaxRejects > 0 { // it must judge a whole batch
		l.early, l.deadline = false, time.Now().Add(l.Job.Commit.Every)
	}
}

// await pauses after an outage of something that records are screened with, and then has them fetched again.
func (l *lane) await(ctx context.Context, p record.Partition, cause error) {
	if ctx.Err() == nil {
		l.Log.Warn("waiting for the ledger or sink", "partition", p, "error", cause)
		l.topicWaits.note("ledger or sink", cause)
	}
	_ = l.setbacks.Wait(ctx) // if the run is stopping, the lane sees that next
	l.tracks.seek(p)
}

// changeSchema makes way for rows of a schema that has grown. A small batch is
// read again, so that each bucket still gets one file. A large one is committed.
func (l *lane) changeSchema(ctx context.Context, p record.Partition) error {
	if l.rereads++; l.rereads <= maxRereads && !l.builder.Full(l.Job.Commit.Bytes/rereadShare) {
		err := l.settle(ctx)
		l.drop()
		return err
	}
	err := l.flush(ctx)
	l.tracks.seek(p)
	return err
}

// startOver waits after the batch could not be built, as when the spool's disk is full.
func (l *lane) startOver(ctx context.Context, cause error) error {
	if !halt.Is(cause) {
		l.Log.Warn("waiting for the spool; the batch will be read again", "error", cause)
		l.progress.waits.Note(&l.spoolWait, "spool", cause)
	}
	err := l.settle(ctx)
	if l.drop(); err != nil {
		return err
	}
	if halt.Is(cause) || l.setbacks.Wait(ctx) != nil {
		return cause
	}
	l.deadline = time.Now().Add(l.Job.Commit.Every)
	return nil
}

// judge halts if a batch rejects too much of any topic.
func (l *lane) judge(c *ledger.Commit) *topicHalt {
	topics, counts := map[int64]string{}, map[string]record.Counts{}
	for _, cursor := range c.Cursors {
		topics[cursor.ID] = cursor.Topic
	}
	for _, span := range c.Spans {
		sum := counts[topics[span.Cursor]]
		sum.Add(span.Counts)
		counts[topics[span.Cursor]] = sum
	}
	for topic, n := range counts {
		if f := l.Job.Topic(topic).Format; tooManyRejects(f, n) {
			return &topicHalt{topic, halt.Errorf(halt.Failed, "a batch rejects %d of %d records of %s, which reaches max_rejects (%.4g%%), so it was not committed; its first reject is %s",
				n.Rejected, n.Read(), topic, 100*f.MaxRejects, l.firstReject).
				Try("see how records are read with weir sample JOB, then fix the job file or raise max_rejects")}
		}
	}
	return nil
}

func tooManyRejects(f job.Format, n record.Counts) bool {
	return f.MaxRejects > 0 && n.Read() >= minJudged && float64(n.Rejected)/float64(n.Read()) >= f.MaxRejects
}
