package app

import (
	"context"
	"errors"
	"log/slog"
	"runtime"

	"github.com/weir/weir/internal/audit/deep"
	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/files"
)

// maxDeepWorkers keeps a deep audit from crowding out the job that it checks.
const maxDeepWorkers = 8

// DeepAudit is Audit, and then compares the output with the source. Of the options, it takes the memory and the spool.
func (a *App) DeepAudit(ctx context.Context, o RunOptions) (*deep.Report, error) {
	if err := a.checkProgram(); err != nil {
		return nil, err
	}
	plain, verdict := a.Audit(ctx)
	if plain == nil {
		return nil, verdict
	}
	state, err := a.readState(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.guard(ctx, state.Topics()); err != nil { // no file in the sink need be this ledger's
		return nil, err
	}
	if err := checkSpool(o.SpoolDir); err != nil {
		return nil, err
	}
	config := a.deepConfig(state, o)
	if config.Logs, err = a.listLogs(ctx); err != nil {
		return nil, errors.Join(verdict, err)
	}
	report, err := deep.Run(ctx, config, plain)
	if err == nil && !report.Holds {
		err = halt.Errorf(halt.Mismatch, "the audit of job %q does not hold", a.Job.Name)
	}
	return report, err
}

func (a *App) deepConfig(state *ledger.State, o RunOptions) *deep.Config {
	memory := o.Memory - codeMemory
	workers := min(int64(runtime.GOMAXPROCS(0)), memory/minLaneMemory, maxDeepWorkers)
	c := &deep.Config{
		Job: a.Job, Ledger: a.Ledger, State: state, Sink: a.destination(o), NewSupplier: a.NewSupplier,
		NewDecoder: func() engine.Decoder {
			decoder := a.decoder(a.newDraftCatalog(state.Schemas))
			decoder.Lenient, decoder.Log = true, slog.New(slog.DiscardHandler) // its warnings are for a run
			return a.withProgram(decoder)
		},
		Workers: int(workers), WorkerMemory: memory / workers, SpoolDir: o.SpoolDir,
	}
	if c.Contents, _ = c.Sink.(files.Contents); c.Contents != nil {
		plain := a.Job.Sink
		plain.Compression = job.Uncompressed
		c.Codec, c.NewWriter, c.WriterCodec = codecs(a.Job.Sink), writers(plain), codec(plain)
	}
	return c
}
