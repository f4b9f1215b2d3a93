package daemon

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"driftless/daemon/api"
	"driftless/daemon/reconcile"
	"driftless/daemon/store"
	"driftless/internal/stack"
)

// save takes a turn's ledger as the stack's, and writes it. If that fails the ledger still
// stands in memory, and is written later.
func (d *Daemon) save(t *reconcile.Turn, change store.Change) error {
	d.saving.Lock()
	defer d.saving.Unlock()

	d.mu.Lock()
	e := d.entries[t.ID]
	if e == nil {
		d.mu.Unlock()
		return nil
	}
	before := e.announced()
	d.takeLedger(e, t)
	if change.Drop == e.ID && e.tracked() { // Its manifest came back meanwhile.
		change.Drop = ""
	}
	change.Records = []store.Record{e.Record}
	after := e.view()
	d.mu.Unlock()

	err := d.commit(e.ID, change)
	if run := change.Run; run != nil && run.Result != stack.ResultRunning {
		d.announce(before, after, *run)
	}
	return err
}

func (d *Daemon) takeLedger(e *entry, t *reconcile.Turn) {
	old := e.Ledger
	if t.Ledger.Status != old.Status || t.Ledger.Reason != old.Reason {
		t.Ledger.Since = time.Now().UTC()
	}
	e.Ledger = t.Ledger
	if t.Pause != nil {
		e.Tracking.Pause = t.Pause
		d.dequeue(e)
	}
	if e.Ledger.Reason != stack.ReasonBackendChanged && e.Ledger.Applying == nil {
		e.claimed = ""
	}
	if old.Memory.Location != "" && old.Memory.Location != e.Ledger.Memory.Location {
		d.wakeClaimants(e.ID)
	}
	d.publish(e)
}

// announced is the stack as people were last told of it: the pending status of an apply under way is no news.
func (e *entry) announced() api.Stack {
	if e.Ledger.Status != stack.Pending || e.told == nil {
		view := e.view()
		e.told = &view
	}
	return *e.told
}

func (d *Daemon) announce(before, after api.Stack, run stack.Run) {
	level := zap.InfoLevel
	if run.Trigger == stack.TriggerDrift && !run.Applied && before.Condition == after.Condition {
		level = zap.DebugLevel
	}
	d.logRun(level, run)
	if err := d.outbox.Observe(before, after, run); err != nil {
		d.log.Warn("cannot record what receivers were told", d.fault(err))
	}
}

func (d *Daemon) logRun(level zapcore.Level, run stack.Run) {
	fields := []zap.Field{
		zap.String("stack", string(run.Stack)), zap.String("run", string(run.ID)), zap.String("trigger", string(run.Trigger)),
		zap.String("result", string(run.Result)), zap.Duration("took", run.Finished.Sub(run.Started)),
	}
	for _, field := range [][2]string{{"actor", run.Actor}, {"commit", run.Commit}, {"reason", string(run.Reason)}, {"message", run.Message}} {
		if field[1] != "" {
			fields = append(fields, zap.String(field[0], field[1]))
		}
	}
	d.log.Log(level, "run", fields...)
}

func (d *Daemon) delivered(kind string, err error) {
	if d.metrics.Notification(kind, err); err != nil {
		d.log.Warn("a notification was not delivered", zap.String("receiver", kind), d.fault(err))
	}
}

// commit writes a change that concerns one stack, or all if id is empty. The caller holds saving.
func (d *Daemon) commit(id stack.ID, change store.Change) error {
	expired, err := d.store.Commit(change)
	d.removeLogs(expired)

	d.mu.Lock()
	d.storeFault = err
	var leftovers string
	if err != nil {
		for _, record := range change.Records {
			d.dirty[record.ID] = d.entries[record.ID]
		}
		if run := change.Run; run != nil && run.Result != stack.ResultRunning {
			d.owed[id] = store.Change{Run: run, Plan: change.Plan}
		}
	} else if e := d.entries[change.Drop]; e != nil {
		leftovers = d.drop(e)
	}
	d.mu.Unlock()

	if err != nil {
		d.log.Error("cannot write to the database", d.fault(err))
	} else if leftovers != "" {
		if err := os.RemoveAll(leftovers); err != nil {
			d.log.Warn("cannot remove a dropped stack's files", d.fault(err))
		}
	}
	return err
}

// drop forgets an entry whose record has gone, and returns the place to which it moved its files:
// a new stack of the same name may need theirs at once.
func (d *Daemon) drop(e *entry) (leftovers string) {
	if e.tracked() { // Its manifest has just come back.
		d.dirty[e.ID] = e
		return ""
	}
	d.dequeue(e)
	e.stopTimer()
	e.gone = true
	delete(d.entries, e.ID)
	delete(d.departed, e.ID)
	delete(d.dirty, e.ID)
	d.publish(e)
	d.wakeClaimants(e.ID)
	d.log.Info("dropped a stack", zap.String("stack", string(e.ID)))
	if err := d.outbox.Dropped(e.ID); err != nil {
		d.log.Warn("cannot record what receivers were told", d.fault(err))
	}
	leftovers = filepath.Join(d.layout.Temp(), e.ID.Slug())
	if os.Rename(d.layout.Home(e.ID), leftovers) != nil { // It never had any.
		return ""
	}
	return leftovers
}

// flush writes the records that have changed outside a turn, and whatever could not be written before.
func (d *Daemon) flush() error {
	d.saving.Lock()
	defer d.saving.Unlock()
	d.mu.Lock()
	var records []store.Record
	for _, e := range d.dirty {
		records = append(records, e.Record)
	}
	owed := d.owed
	d.dirty, d.owed = map[stack.ID]*entry{}, map[stack.ID]store.Change{}
	d.mu.Unlock()

	var err error
	if len(records) > 0 {
		err = d.commit("", store.Change{Records: records})
	}
	for id, change := range owed {
		err = errors.Join(err, d.commit(id, change))
	}
	return err
}

func (d *Daemon) removeLogs(runs []stack.RunID) {
	for _, run := range runs {
		if err := os.RemoveAll(d.layout.Log(run)); err != nil {
			d.log.Warn("cannot remove an old log", d.fault(err))
		}
	}
}
