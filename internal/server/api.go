package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/audit"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
)

const (
	jobsPath = "/api/jobs"

	sampleBytes   = 2 << 20 // a reply holds each record three times, outside the jobs' shares
	listedPoints  = 60
	lookGapPerJob = 100 * time.Millisecond // a watched list makes ten looks a second at most
)

type (
	nothing struct{}

	jobList struct {
		Jobs []Snapshot `json:"jobs"`
	}
	commitList struct {
		Commits []app.CommitSummary `json:"commits"`
	}
	bucketList struct {
		Buckets []app.BucketStatus `json:"buckets"`
	}
	errorList struct {
		Errors []Entry `json:"errors"`
	}
	suspendRequest struct {
		Note string `json:"note,omitempty"`
	}
	resetRequest struct {
		To              string   `json:"to" jsonschema:"A position, as on the command line"`
		Partitions      []string `json:"partitions,omitempty" jsonschema:"Each TOPIC or TOPIC/N; none for all"`
		AllowDuplicates bool     `json:"allow_duplicates,omitempty"`
		Note            string   `json:"note,omitempty"`
		Execute         bool     `json:"execute,omitempty" jsonschema:"Without it nothing changes"`
	}
)

const get, post = http.MethodGet, http.MethodPost

// jobRoutes lie under a job's own path.
var jobRoutes = []route{
	handle(route{method: get, unloaded: true, summary: "A job's state, with the latest look at its status"}, showJob),
	handle(route{method: get, path: "/status", summary: "Offsets, and lag for each partition, read afresh"}, showStatus),
	handle(route{method: get, path: "/commits", summary: "Recent commits, newest first", query: map[string]string{"n": "How many: 20, and at most 200"}}, listCommits),
	handle(route{method: get, path: "/buckets", summary: "Sealed and open buckets, newest first", query: map[string]string{"n": "How many: 48, and at most 500"}}, listBuckets),
	handle(route{method: get, path: "/errors", unloaded: true, summary: "This process's recent warnings and errors, newest first"}, listErrors),
	handle(route{method: get, path: "/rejects", long: true, summary: "Rejects by reason"}, listRejects),
	handle(route{method: get, path: "/sample", long: true, summary: "Records beside their rows; it moves nothing",
		query: map[string]string{"n": "How many: 10, and at most 100", "from": "A position; earliest by default"}}, sample),
	handle(route{method: post, path: "/audit", long: true, summary: "Check the ledger against the sink; see holds"}, runAudit),
	handle(route{method: post, path: "/suspend", summary: "Make every worker commit and wait"}, suspend),
	handle(route{method: post, path: "/resume", summary: "End a suspension"}, resume),
	handle(route{method: post, path: "/commit", summary: "Make this process commit what it has read, without waiting for it"}, commitNow),
	handle(route{method: post, path: "/reset", summary: "Move the offsets, or preview that"}, reset),
}

func newAPI(s *Supervisor) http.Handler {
	routes, longCalls := http.NewServeMux(), make(chan struct{}, maxLongCalls)
	for _, r := range jobRoutes {
		routes.Handle(r.method+" "+jobsPath+"/{name}"+r.path, s.dispatch(r, longCalls))
	}
	routes.HandleFunc("GET "+jobsPath, func(w http.ResponseWriter, _ *http.Request) { send(w, http.StatusOK, s.list()) })
	routes.HandleFunc("GET /api/openapi.json", serveDescription)
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, http.StatusNotFound, Trouble{Reason: "there is no call " + r.Method + " " + r.URL.Path, Next: "see /api/openapi.json"})
	})
	return routes
}

func (s *Supervisor) list() jobList {
	runners := s.runners()
	for _, r := range runners {
		r.refresh(time.Duration(len(runners)) * lookGapPerJob)
	}
	jobs := s.Snapshots()
	for i := range jobs {
		j := &jobs[i]
		if j.History = j.History[max(0, len(j.History)-listedPoints):]; j.Status != nil {
			j.Status = new(*j.Status)
			j.Status.Partitions, j.Status.Unfinished, j.Status.Unasked = nil, nil, nil
		}
	}
	return jobList{jobs}
}

func showJob(_ context.Context, c call, _ nothing) (Snapshot, error) {
	c.refresh(0)
	s := c.Snapshot()
	s.Name = c.name
	return s, nil
}

func showStatus(ctx context.Context, c call, _ nothing) (app.Status, error) { return c.look(ctx) }

func listCommits(ctx context.Context, c call, _ nothing) (list commitList, _ error) {
	n, err := c.count(20, 200)
	if err == nil {
		list.Commits, err = c.app.Commits(ctx, n)
	}
	return list, err
}

func listBuckets(ctx context.Context, c call, _ nothing) (list bucketList, _ error) {
	n, err := c.count(48, app.MaxListed)
	if err == nil {
		list.Buckets, err = c.app.Buckets(ctx, n)
	}
	return list, err
}

func listErrors(_ context.Context, c call, _ nothing) (errorList, error) {
	return errorList{c.journal.list()}, nil
}

func listRejects(ctx context.Context, c call, _ nothing) (app.Rejects, error) {
	return c.app.Rejects(ctx)
}

func sample(ctx context.Context, c call, _ nothing) (app.Sample, error) {
	n, countErr := c.count(10, 100)
	from, fromErr := c.position("from", cmp.Or(c.query.Get("from"), "earliest"))
	if err := cmp.Or(countErr, fromErr); err != nil {
		return app.Sample{}, err
	}
	return c.app.Sample(ctx, from, n, sampleBytes)
}

func (c call) position(name, text string) (job.Position, error) {
	position, err := job.ParsePosition(text, c.app.Job.Default.Time.Zone, time.Now())
	if err != nil {
		return position, halt.Errorf(halt.Usage, "%s: %w", name, err).Try("%s", halt.NextStep(err, c.shellFile))
	}
	return position, nil
}

func runAudit(ctx context.Context, c call, _ nothing) (audit.Report, error) {
	report, err := c.app.Audit(ctx)
	if report == nil {
		return audit.Report{}, err
	}
	return *report, nil
}

func suspend(ctx context.Context, c call, r suspendRequest) (Snapshot, error) {
	return c.suspended(c.app.Suspend(ctx, r.Note))
}

func resume(ctx context.Context, c call, _ nothing) (Snapshot, error) {
	return c.suspended(c.app.Resume(ctx))
}

func (c call) suspended(result app.Suspended, err error) (Snapshot, error) {
	if err == nil {
		c.noteSuspension(result.Suspended, time.Now())
		c.notify()
	}
	return c.Snapshot(), err
}

func commitNow(_ context.Context, c call, _ nothing) (Snapshot, error) {
	_, _, e := c.parts()
	if e == nil {
		return Snapshot{}, halt.Errorf(halt.Failed, "the job is not running, so it has nothing to commit")
	}
	e.CommitNow()
	return c.Snapshot(), nil
}

func reset(ctx context.Context, c call, r resetRequest) (app.Reset, error) {
	to, err := c.position("to", r.To)
	if err != nil {
		return app.Reset{}, err
	}
	result, err := c.app.Reset(ctx, app.ResetOptions{To: to, Only: r.Partitions, Note: r.Note, AllowDuplicates: r.AllowDuplicates, Execute: r.Execute})
	if stop, ok := errors.AsType[*halt.Error](err); ok {
		stop.Next = strings.Replace(stop.Next, "--allow-duplicates", `"allow_duplicates": true`, 1)
	}
	if result.Executed {
		c.log.Info("the offsets were reset through the API", "to", r.To, "note", r.Note)
		c.notify()
	}
	return result, err
}
