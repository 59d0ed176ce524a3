//go:build linux

package main

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	driver "github.com/go-sql-driver/mysql"

	"github.com/weir/weir/test/faults/proxy"
)

const (
	workerCount   = 3
	datanodeCount = 3 // as in test/services/each/faults.sh
	partitions    = 6
)

const jobFile = `
source:
  brokers: ["${BROKER}"]
  topics: ["${TOPIC}"]
  group: ${TOPIC}
format:
  columns: {id: long, time: timestamp, city: string, amount: double, paid: boolean, note: string}
  metadata: [partition, offset]
time: {field: time}
sink: {url: "${SINK}", format: parquet}
commit: {every: 4s}
ledger: mysql://root@${DATABASE}?tls=false
`

// rig is all that faults act on.
type rig struct {
	workers         [workerCount]*worker
	datanodes       [datanodeCount]proxy.Proxy
	active, standby string // namenodes; only a fault that has claimed them may look
	producer        *producer
	progress        *progress
	fail            context.CancelCauseFunc
	claims          sync.Map // a mutex for each target
}

func newRig(ctx context.Context, o options, fail context.CancelCauseFunc) (*rig, error) {
	r := &rig{active: "one", standby: "two", fail: fail}
	mysql, err := url.Parse(os.Getenv("WEIR_TEST_MYSQL"))
	if err != nil {
		return nil, err
	}
	_ = driver.SetLogger(&driver.NopLogger{}) // each restart would be reported
	db, err := sql.Open("mysql", "root@tcp("+mysql.Host+")/")
	if err != nil {
		return nil, err
	}
	if _, err := db.ExecContext(ctx, "CREATE DATABASE IF NOT EXISTS "+o.database); err != nil {
		return nil, err
	}
	for i := 0; i < datanodeCount && !o.shared; i++ {
		if _, err := r.datanodes[i].Forward(route("WEIR_TEST_FAULTS_DATANODES", i)); err != nil {
			return nil, err
		}
	}
	if err := os.WriteFile(filepath.Join(o.dir, "faults.yaml"), []byte(jobFile), 0o644); err != nil {
		return nil, err
	}
	if r.producer, err = startProducer(ctx, o, fail); err != nil {
		return nil, err
	}
	r.progress = watchProgress(ctx, db, o.database)
	for i := range r.workers {
		if r.workers[i], err = newWorker(o, i, mysql.Host, fail); err != nil {
			return nil, err
		}
		if err := r.workers[i].start(); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// route returns the address that a server advertises, and the one at which it listens.
func route(variable string, i int) (advertised, listening string) {
	advertised, listening, _ = strings.Cut(strings.Fields(os.Getenv(variable))[i], ">")
	return advertised, listening
}

// claim keeps two faults from stopping and starting one thing at once.
func (r *rig) claim(f fault) (release func()) {
	if f.kind.claims == "" {
		return func() {}
	}
	target := f.kind.claims
	if f.kind.perWorker {
		target = fmt.Sprint(target, f.worker)
	}
	held, _ := r.claims.LoadOrStore(target, new(sync.Mutex))
	held.(*sync.Mutex).Lock()
	return held.(*sync.Mutex).Unlock
}

func (r *rig) close() {
	for _, w := range r.workers {
		w.dump()
	}
}
