package app

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weir/weir/internal/draft"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

const (
	passwordVariable = "REGISTRY_PASSWORD"
	maxDraftReasons  = 3
)

// Draft is a job file for a topic.
type Draft struct {
	Job    string   `json:"job"`
	Doubts []string `json:"doubts"`
	Read   int64    `json:"read"`
	record.Counts
}

// Init samples a topic and drafts a job for it, which it tries on the sample. It uses only the source and the registry.
func Init(ctx context.Context, r draft.Request, log *slog.Logger) (Draft, error) {
	j, err := job.FromFlags(job.Flags{Brokers: r.Brokers, Topics: []string{r.Topic}, Sink: r.Sink, Properties: r.Properties})
	if err != nil {
		return Draft{}, err
	}
	a, err := Open(j, "", log)
	if err != nil {
		return Draft{}, err
	}
	defer a.Close()
	var sample []draft.Sampled
	err = a.sampleEnds(ctx, r.Topic, func(p record.Partition, r *record.Record) {
		kept := record.Record{Offset: r.Offset, Timestamp: r.Timestamp, Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value)}
		sample = append(sample, draft.Sampled{Partition: p.Number, Record: kept})
	})
	if err != nil {
		return Draft{}, err
	}
	registry := r.Format.Registry
	r.Brokers, r.Format.Registry = j.Source.Brokers, j.Source.Properties.LogIn(registry)
	if registry != nil {
		r.Registry = (&url.URL{Scheme: registry.Scheme, Host: registry.Host, Path: registry.Path}).String()
	}
	d, err := draft.New(ctx, r, sample, time.Now())
	if err != nil {
		return Draft{}, err
	}
	counts, err := a.try(ctx, d, sample)
	if err != nil {
		return Draft{}, err
	}
	if registry != nil && registry.User != nil {
		login := fmt.Sprintf("://%s:${%s}@", url.User(registry.User.Username()), passwordVariable)
		d.Registry = strings.Replace(d.Registry, "://", login, 1)
		d.Doubt("The registry's password is not printed. Set %s to it before a run.", passwordVariable)
	}
	return Draft{Job: d.String(), Doubts: d.Doubts, Read: counts.Read(), Counts: counts}, nil
}

// try makes the draft a's job, as a run would read it, and adds to it what becomes of the sample.
func (a *App) try(ctx context.Context, d *draft.Draft, sample []draft.Sampled) (counts record.Counts, err error) {
	if a.Job, err = job.Parse("the draft", []byte(d.String())); err != nil {
		return counts, err
	}
	a.Job.Default.Format.Registry = d.Format.Registry
	decoder := a.decoder(a.newDraftCatalog(nil))
	decoder.Log = slog.New(slog.DiscardHandler)
	groups, rescued := rejectGroups{}, 0
	for _, s := range sample {
		p := record.Partition{Topic: d.Topic, Number: s.Partition}
		o, err := decoder.Decode(ctx, p, []record.Record{s.Record})
		if err != nil {
			return counts, err
		}
		counts.Add(o.Counts())
		for _, reject := range o.Rejects {
			groups.add(p, reject, "")
		}
		i := slices.IndexFunc(o.Rows.Schema, func(f record.Field) bool { return f.Name == job.RescuedColumn })
		if i >= 0 && o.Rows.Len() > 0 && o.Rows.Columns[i].Valid[0] {
			rescued++
		}
	}
	for _, g := range groups.commonest()[:min(len(groups), maxDraftReasons)] {
		d.Doubt("%d would be rejected like %s/%d@%d: %s", g.Count, g.Topic, g.Example.Partition, g.Example.Offset, g.Example.Reason)
	}
	if rescued > 0 {
		d.Doubt("%d would have values in %s, which takes what fits no other column.", rescued, job.RescuedColumn)
	}
	d.Outcome = fmt.Sprintf("Of those it lands %s, rejects %s and drops %s.", humanize.Comma(counts.Landed), humanize.Comma(counts.Rejected), humanize.Comma(counts.Dropped))
	return counts, nil
}
