package sim_test

// guard is a defence against one race, with the edits that take it out.
type guard struct {
	name   string
	breaks []invariant      // one of these must then fail
	needs  func(story) bool // nil for any story
	edits  []edit
}

// edit replaces text in a file under internal/. In the new text, OFF is true while the guard is out.
type edit struct{ file, old, new string }

// before puts a statement, which runs while the guard is out, in front of some text.
func before(file, text, statement string) edit {
	return edit{file, text, "if OFF {\n" + statement + "\n}\n" + text}
}

// unless makes a condition false while the guard is out.
func unless(file, condition string) edit { return edit{file, condition, "!OFF && (" + condition + ")"} }

func onFiles(s story) bool { return !s.iceberg }

var guards = []guard{
	{"a commit swaps its cursors' versions", []invariant{twice}, nil, []edit{
		unless("ledger/cursor.go", "swapped != 1"),
	}},
	{"cursors are made under the job's lock", []invariant{overlap}, nil, []edit{
		{"engine/survey.go", "return e.Ledger.Amend(ctx, commit, func(state *ledger.State) (bool, error) {", `var stale *ledger.State
			if OFF {
				stale, _ = e.Ledger.State(ctx)
			}
			return e.Ledger.Amend(ctx, commit, func(state *ledger.State) (bool, error) {
				state = cmp.Or(stale, state)`},
	}},
	{"every commit checks the fingerprint", []invariant{inconsistent}, func(s story) bool { return s.edited }, []edit{
		{"ledger/write.go", "job.requireFingerprint(l.fingerprint); err != nil", "job.requireFingerprint(l.fingerprint); err != nil && !OFF"},
	}},
	{"inferred schemas grow in the ledger", []invariant{inconsistent}, func(s story) bool { return s.inferred && !s.iceberg }, []edit{
		before("ledger/schema.go", "c := &Commit{ID: NewID(), Kind: Learn}", "return grow(record.Type{Kind: record.Struct}), nil"),
	}},
	{"the collector waits for a cursor to move on", []invariant{lost}, nil, []edit{
		{"sink/files/collect.go", "versions[claim.Cursor] > claim.Version", "(OFF || versions[claim.Cursor] > claim.Version)"},
	}},
	{"the collector's commits are as new as its versions", []invariant{lost}, func(s story) bool { return s.sluggish > 0 }, []edit{
		before("sink/files/collect.go", "garbage := garbageIn(", `later, err := s.Ledger.State(ctx)
			if err != nil {
				return err
			}
			state.Cursors = later.Cursors`),
	}},
	{"a commit takes its fixed names", []invariant{rewritten}, func(s story) bool { return s.fixedNames }, []edit{
		unless("ledger/names.go", "f.Number < counters[key]"),
	}},
	{"other programs' names are passed over", []invariant{rewritten}, func(s story) bool { return s.fixedNames }, []edit{
		{"sink/files/names.go", "free = err != nil &&", "free = (OFF || err != nil) &&"},
	}},
	{"markers refuse a fresh or restored ledger", []invariant{uncommitted, lost}, onFiles, []edit{
		before("sink/files/guard.go", "for _, m := range listed.markers {", "return listed, state, nil"),
	}},
	{"markers refuse a renamed job", []invariant{uncommitted}, onFiles, []edit{
		before("sink/files/guard.go", "dirs, err := s.Store.List(ctx, markersDir)", "return nil"),
	}},
	{"markers are listed before the ledger is read", []invariant{needsOperator}, nil, []edit{
		before("sink/files/guard.go", "for _, m := range listed.markers {", `if listed, err = s.listMarkers(ctx, s.markersDir()); err != nil {
				return listed, nil, err
			}
			if newest, _ := newestWhole(listed.markers); newest.commit > state.LastCommit {
				return listed, nil, halt.Errorf(halt.Mismatch, "the ledger lacks commit %d", newest.commit)
			}`),
	}},
	{"a rename whose reply was lost counts as done", []invariant{needsOperator}, onFiles, []edit{
		{"sink/files/publish.go", "err == nil && size != f.Size", "err == nil && (OFF || size != f.Size)"},
	}},
	{"a lane leaves a cursor that it keeps losing", []invariant{noProgress}, nil, []edit{
		unless("engine/tracks.go", "t.losses >= lossesToBench"),
	}},
	{"an Iceberg commit is pinned to its base", []invariant{lost, needsOperator}, func(s story) bool { return s.iceberg }, []edit{
		before("sink/iceberg/catalog/sql.go", "var swapped int64", "return next, c.Restore(ctx, next)"),
	}},
	{"an Iceberg table says which commits it has", []invariant{twice}, func(s story) bool { return s.iceberg }, []edit{
		{"sink/iceberg/enlist.go", "var leftOut []int64", "var leftOut []int64\ntried := false"},
		before("sink/iceberg/enlist.go", "leftOut = t.progress.LeftOut", "if !tried {\ntried = true\nreturn s.nextSnapshot(ctx, t, state, pending[name])\n}"),
	}},
	{"a clash of dedupe keys fails the commit", []invariant{twice}, func(s story) bool { return s.dedupe }, []edit{
		before("sink/dedupe/output.go", "if err := scope.Insert(tx, fresh)", "return scope.Put(tx, fresh)"),
	}},
	{"a seal swaps the job's revision", []invariant{badSeal, twice, rewritten}, onFiles, []edit{
		unless("ledger/write.go", "c.revises() && c.Revision != job.Revision"),
	}},
	{"a partition with records to land is not idle", []invariant{badSeal}, onFiles, []edit{
		{"plan/watermark.go", "t.held == unheld && quiet(topic)", "(OFF || t.held == unheld) && quiet(topic)"},
	}},
	{"the slowest partition holds the watermark", []invariant{badSeal}, onFiles, []edit{
		before("plan/watermark.go", "mark := Watermark{Events: events,", "events = t.newest"),
	}},
	{"old files go before their successors appear", []invariant{twice}, onFiles, []edit{
		before("sink/files/publish.go", "err := s.InParallel(ctx, len(c.Retires)", `if err := s.InParallel(ctx, len(c.Files), func(i int) error { return s.reveal(ctx, c.Files[i]) }); err != nil {
				return err
			}`),
	}},
	{"an idle job makes no commits", []invariant{unbounded}, nil, []edit{
		unless("engine/commit.go", "len(spans) == 0"),
	}},
}
