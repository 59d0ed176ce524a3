//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/weir/weir/test/faults/proxy"
)

// kind is one way to break things.
type kind struct {
	name      string
	share     int    // of 200 faults
	claims    string // what it needs to itself, if anything
	perWorker bool   // each worker has one of those
	inflict   inflictor
}

// inflictor causes a fault, and ends it. It says how, and fails unless it has seen the fault take effect.
type inflictor func(context.Context, *rig, fault) (how string, err error)

var kinds = []*kind{
	{name: "worker killed", share: 28, claims: "process", perWorker: true, inflict: killWorker},
	{name: "worker frozen", share: 20, claims: "process", perWorker: true, inflict: freezeWorker},
	{name: "spool disk full", share: 12, claims: "spool", perWorker: true, inflict: fillSpool},
	{name: "broker restarted", share: 4, claims: "broker", inflict: restart(broker)},
	{name: "MySQL restarted", share: 6, claims: "database", inflict: restart(database)},
	{name: "datanode killed", share: 5, claims: "datanodes", inflict: killDatanode},
	{name: "namenode failover", share: 5, claims: "namenodes", inflict: failOver},
	{name: "active namenode killed", share: 2, claims: "namenodes", inflict: killNamenode},
	{name: "safe mode", share: 5, claims: "namenodes", inflict: enterSafeMode},
	{name: "Kafka connections cut", share: 16, inflict: cut(toKafka)},
	{name: "MySQL connections cut", share: 14, inflict: cut(toMySQL)},
	{name: "HDFS connections cut", share: 16, inflict: cut(toHDFS)},
	{name: "Kafka connections delayed", share: 12, inflict: delay(toKafka)},
	{name: "MySQL connections delayed", share: 12, inflict: delay(toMySQL)},
	{name: "HDFS connections delayed", share: 12, inflict: delay(toHDFS)},
	{name: "Kafka connections silenced", share: 1, inflict: silence(toKafka)},
	{name: "MySQL connections silenced", share: 1, inflict: silence(toMySQL)},
	{name: "HDFS connections silenced", share: 1, inflict: silence(toHDFS)},
	{name: "COMMIT's reply lost", share: 14, inflict: loseReply(committed)},
	{name: "namenode's reply lost", share: 14, inflict: loseReply(created, allocated, completed, renamed)},
}

// path chooses a route, and names it.
type path func(*rig, fault) (*proxy.Proxy, string)

func toKafka(r *rig, f fault) (*proxy.Proxy, string) {
	return &r.workers[f.worker].kafka, r.workers[f.worker].name
}

func toMySQL(r *rig, f fault) (*proxy.Proxy, string) {
	return &r.workers[f.worker].mysql, r.workers[f.worker].name
}

func toNamenodes(r *rig, f fault) (*proxy.Proxy, string) {
	return &r.workers[f.worker].namenodes, r.workers[f.worker].name
}

func toHDFS(r *rig, f fault) (*proxy.Proxy, string) {
	if pick(f, true, false) {
		return toNamenodes(r, f)
	}
	i := f.dice.IntN(datanodeCount)
	return &r.datanodes[i], fmt.Sprint("datanode-", i)
}

// moment is a step of the commit protocol, known by what a worker sends.
type moment struct {
	name     string
	path     path
	requests []string
}

var (
	created   = moment{"a file's creation", toNamenodes, []string{"\x06create"}}
	allocated = moment{"a block's allocation", toNamenodes, []string{"addBlock"}}
	completed = moment{"a file's close", toNamenodes, []string{"complete"}}
	locked    = moment{"a commit that holds the job's row", toMySQL, []string{"INSERT INTO weir_commits"}}
	committed = moment{"COMMIT", toMySQL, []string{"INSERT INTO weir_commits", "COMMIT"}}
	renamed   = moment{"a rename", toNamenodes, []string{"rename2"}}
	moments   = []moment{created, allocated, completed, locked, committed, renamed}
)

// strike acts when the server has answered, and before the worker hears.
func (m moment) strike(ctx context.Context, r *rig, f fault, act func(*proxy.Proxy) error) (how string, err error) {
	route, name := m.path(r, f)
	how = name + " at " + m.name
	acted := make(chan error, 1)
	if err := route.AtReply(ctx, m.requests, func() { acted <- act(route) }); err != nil {
		return how, err
	}
	return how, <-acted
}

func killWorker(ctx context.Context, r *rig, f fault) (string, error) {
	w, down := r.workers[f.worker], f.upTo(pick(f, time.Second, time.Second, 15*time.Second))
	how, err := pick(f, moments...).strike(ctx, r, f, func(*proxy.Proxy) error { return w.kill() })
	if err != nil {
		return how, err
	}
	sleep(ctx, down)
	return fmt.Sprint(how, ", for ", down), w.start()
}

// freezeWorker sometimes outlasts the worker's place in its group, and now and then its database session.
func freezeWorker(ctx context.Context, r *rig, f fault) (string, error) {
	w, pause := r.workers[f.worker], f.upTo(pick(f, 5*time.Second, 5*time.Second, 15*time.Second, 20*time.Second, 45*time.Second))
	how, err := pick(f, moments...).strike(ctx, r, f, func(*proxy.Proxy) error {
		return errors.Join(w.process.Process.Signal(syscall.SIGSTOP), await(ctx, w.name+" to freeze", w.frozen))
	})
	if err != nil {
		return how, err
	}
	sleep(ctx, pause)
	return fmt.Sprint(how, ", for ", pause), w.process.Process.Signal(syscall.SIGCONT)
}

func fillSpool(ctx context.Context, r *rig, f fault) (string, error) {
	w := r.workers[f.worker]
	refused := watchLogs("no space left on device", w.log)
	var err error
	var sent time.Time
	waitErr := await(ctx, w.name+" to meet ENOSPC", func() bool {
		if time.Since(sent) > 3*time.Second { // again, since a batch that ends frees its room
			err, sent = w.fillSpool(), time.Now()
			r.producer.sendBulky()
		}
		return err != nil || refused()
	})
	sleep(ctx, f.upTo(5*time.Second))
	return w.name, errors.Join(err, waitErr, os.Remove(w.filler()))
}

func restart(s server) inflictor {
	return func(ctx context.Context, _ *rig, f fault) (string, error) {
		signal := pick(f, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM)
		if err := s.stop(ctx, signal); err != nil {
			return signal.String(), err
		}
		return signal.String(), s.start(ctx)
	}
}

// killDatanode strikes in mid-file. The node stays dead until the job has shown that it can do without.
func killDatanode(ctx context.Context, r *rig, f fault) (string, error) {
	writing := moment{"a block's transfer", func(r *rig, _ fault) (*proxy.Proxy, string) {
		return &r.datanodes[f.worker], fmt.Sprint("datanode-", f.worker)
	}, nil}
	victim := datanode(f.worker)
	how, err := writing.strike(ctx, r, f, func(*proxy.Proxy) error { return victim.stop(ctx, syscall.SIGKILL) })
	if err != nil {
		return how, err
	}
	for range 2 { // the first moves may be of files that were staged before
		if err := r.progress.awaitLanding(ctx); err != nil {
			return how, err
		}
	}
	return how, victim.start(ctx)
}

func failOver(ctx context.Context, r *rig, _ fault) (string, error) {
	r.active, r.standby = r.standby, r.active
	return "to " + r.active, hadoop(ctx, "successful", "DFSHAAdmin", "-failover", r.standby, r.active)
}

func killNamenode(ctx context.Context, r *rig, f fault) (string, error) {
	victim := namenode(r.active)
	r.active, r.standby = r.standby, r.active
	how, err := pick(f, created, allocated, completed, renamed).strike(ctx, r, f, func(*proxy.Proxy) error { return victim.stop(ctx, syscall.SIGKILL) })
	if err != nil {
		return how, err
	}
	if err := hadoop(ctx, "", "DFSHAAdmin", "-transitionToActive", "--forceactive", r.active); err != nil {
		return how, err
	}
	return how, victim.start(ctx)
}

func enterSafeMode(ctx context.Context, r *rig, _ fault) (string, error) {
	refused := watchLogs("safe mode", r.workers[0].log, r.workers[1].log, r.workers[2].log)
	if err := hadoop(ctx, "Safe mode is ON", "DFSAdmin", "-safemode", "enter"); err != nil {
		return r.active, err
	}
	return r.active, errors.Join(await(ctx, "a worker to meet safe mode", refused), hadoop(ctx, "Safe mode is OFF", "DFSAdmin", "-safemode", "leave"))
}

// cut resets connections while a reply is on its way, and lets none be made for a while.
func cut(to path) inflictor {
	return func(ctx context.Context, r *rig, f fault) (string, error) {
		route, name := to(r, f)
		outage := f.upTo(pick(f, 100*time.Millisecond, 4*time.Second, 15*time.Second))
		var end func()
		err := route.AtReply(ctx, nil, func() { end = route.Refuse() })
		if err == nil {
			sleep(ctx, outage)
			end()
		}
		return fmt.Sprint(name, ", for ", outage), err
	}
}

func delay(to path) inflictor {
	return func(ctx context.Context, r *rig, f fault) (string, error) {
		route, name := to(r, f)
		by, span := f.upTo(pick(f, 300*time.Millisecond, 3*time.Second)), f.upTo(10*time.Second)
		defer route.Delay(by)()
		sleep(ctx, span)
		return fmt.Sprint(name, " by ", by, ", for ", span), route.AtReply(ctx, nil, func() {})
	}
}

func silence(to path) inflictor {
	return func(ctx context.Context, r *rig, f fault) (string, error) {
		route, name := to(r, f)
		return name, route.AtReply(ctx, nil, route.Silence)
	}
}

func loseReply(at ...moment) inflictor {
	return func(ctx context.Context, r *rig, f fault) (string, error) {
		return pick(f, at...).strike(ctx, r, f, func(route *proxy.Proxy) error {
			route.Refuse()()
			return nil
		})
	}
}
