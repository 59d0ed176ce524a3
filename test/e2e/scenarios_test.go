package e2e_test

import (
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// scenarios hold for every source, store and ledger, so they run on the real services too.
var scenarios = slices.Concat(sourceScenarios, landingScenarios)

// sourceScenarios are about what is read, and ask little of the store and the ledger.
var sourceScenarios = []func(*rig){
	everyFormOfPosition, stopsAtTheEndsSeenAtStart, startAtLatestSurvivesACrash, findsNewTopicsAndPartitions, transactions,
	retentionBeforeARun, retentionDuringARun, failOnBadRecord, quietTopic, lagInTimeAndTimeLeft, markersAreNoLag,
}

var landingScenarios = []func(*rig){
	landsOnceAndReports, rangesInAnyOrder, backfillBesideLiveStream, retentionSkipped, recreatedTopic, resetForwardAndBack, resetUnderARunningJob,
	spansCoverTheLog, bucketsAreListed, badRecordsAreKept, fixedFileNames, anotherLedgerIsRefused, renamedOrChangedJobIsRefused,
	schemaOutlivesItsRun, rejectsAreReplayedOnce, racingReplaysLandOnce,
	killedOverAndOver, twoProcessesAtOnce, pausedWorkerLandsNothing, outageIsWaitedOut, orphansAreHiddenThenRemoved,
}

func runScenarios(t *testing.T, open func(*testing.T) services, scenarios ...func(*rig)) {
	t.Parallel()
	for _, scenario := range scenarios {
		name := runtime.FuncForPC(reflect.ValueOf(scenario).Pointer()).Name()
		t.Run(name[strings.LastIndex(name, ".")+1:], func(t *testing.T) {
			t.Parallel()
			scenario(newRig(t, open(t)))
		})
	}
}

// embeddedRig is for a test that does not depend on which services it has.
func embeddedRig(t *testing.T) *rig {
	t.Parallel()
	return newRig(t, embedded(t))
}

func TestScenarios(t *testing.T) { runScenarios(t, embedded, scenarios...) }

// lakeScenarios depend on the store and the ledger's database too.
var lakeScenarios = []func(*rig){
	lateRecordsReviseTheSeal, laggingPartitionHoldsSeals, backfillHoldsSeals, racingWorkersMergeOnce,
	redoReplacesOnlyItsBuckets, redoBesideARunAndAnotherRedo, forgottenFilesMayGo,
}

// crewScenarios depend on the broker too.
var crewScenarios = []func(*rig){workersShareAGroup, groupRefusesStrangers, splitsLandOnceBesideALiveRun}

func TestCrewScenarios(t *testing.T) { runScenarios(t, embedded, crewScenarios...) }

func TestLakeScenarios(t *testing.T) {
	runScenarios(t, embedded, append(lakeScenarios, oneLogAnHourThroughKills, longHistoryIsRebuilt)...)
}
