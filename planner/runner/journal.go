package runner

import (
	"encoding/json"
	"os"
	"os/user"
	"time"

	"driftless/internal/durable"
	"driftless/internal/stack"
	"driftless/planner/engine"
)

// Progress is how far an apply got.
type Progress struct {
	// Done is set if the engine applied the whole plan.
	Done bool `json:"done,omitempty"`
	// Killed is set if the engine did not end by itself.
	Killed bool `json:"killed,omitempty"`
	// Creating holds the objects that the engine began to make, with their IDs where known. If
	// Unwatched is set the runner died too, and any object that the plan creates may have been begun.
	Creating  map[stack.Address]string `json:"creating,omitempty"`
	Unwatched bool                     `json:"unwatched,omitempty"`
	Claim     Claim                    `json:"claim"`
}

// Claim describes the lock that an apply took, whose ID the engine does not tell.
type Claim struct {
	Who   string    `json:"who"`
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

// Covers reports whether the lock is the apply's own: taken for an apply, by its user on its
// machine, between the engine's start and its first sign of holding a lock.
func (c Claim) Covers(lock stack.Lock) bool {
	return lock.Who == c.Who && lock.Operation == "OperationTypeApply" && !lock.Created.Before(c.From) && !lock.Created.After(c.Until)
}

// entry is one line of an apply's journal, from which its Progress can be told after any crash.
type entry struct {
	Run     stack.RunID   `json:"run,omitempty"`
	Who     string        `json:"who,omitempty"`
	Time    time.Time     `json:"time"`
	Address stack.Address `json:"address,omitempty"`
	ID      string        `json:"id,omitempty"`
}

type journal struct {
	file     *os.File
	progress Progress
	locked   bool
	mask     func(string) string
}

// beginJournal records, durably, that the engine is about to start. With no journal, it never did.
func beginJournal(h Handle, mask func(string) string) (*journal, error) {
	host, _ := os.Hostname()
	first := entry{Run: h.Run, Who: "@" + host, Time: time.Now()}
	if account, err := user.Current(); err == nil { // The engine, too, goes on without a name.
		first.Who = account.Username + first.Who
	}
	if err := durable.WriteJSON(h.Path(JournalFile), first); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(h.Path(JournalFile), os.O_WRONLY|os.O_APPEND, 0)
	j := &journal{file: file, mask: mask}
	j.progress.take(first)
	return j, err
}

func (j *journal) observe(ev engine.Event) {
	line := entry{Time: time.Now()}
	switch {
	case ev.Creating():
		line.Address, line.ID = ev.Hook.Resource.Address, j.mask(ev.Hook.ID)
	case j.locked || ev.Hook.Resource.Address == "":
		return
	}
	j.locked = true
	j.progress.take(line)
	_ = json.NewEncoder(j.file).Encode(line) // A journal that is read is taken to be incomplete.
}

func (j *journal) end(err error) *Progress {
	j.file.Close()
	j.progress.Done, j.progress.Killed = err == nil, engine.Killed(err)
	if j.progress.Claim.Until.IsZero() {
		j.progress.Claim.Until = time.Now()
	}
	return &j.progress
}

func (p *Progress) take(line entry) {
	switch {
	case line.Who != "":
		p.Claim, p.Creating = Claim{Who: line.Who, From: line.Time}, map[stack.Address]string{}
	case p.Claim.Until.IsZero():
		p.Claim.Until = line.Time
	}
	if line.Address != "" && p.Creating[line.Address] == "" {
		p.Creating[line.Address] = line.ID
	}
}

// maxLockDelay bounds how long after its start an engine that was never heard from can have locked.
const maxLockDelay = 2 * time.Minute

// Lost is the result of a run whose runner ended without leaving one, told from its journal.
func Lost(h Handle) Result {
	result := Result{Format: Format, Run: h.Run, Failure: &Failure{stack.ReasonApply, "the runner was killed"}}
	file, err := os.Open(h.Path(JournalFile))
	if err != nil {
		return result
	}
	defer file.Close()
	journal := json.NewDecoder(file)
	var line entry
	if journal.Decode(&line) == nil && line.Run != h.Run {
		return result
	}
	progress := &Progress{Killed: true, Unwatched: true, Creating: map[stack.Address]string{}}
	for more := line.Who != ""; more; more = journal.Decode(&line) == nil {
		progress.take(line)
		line = entry{}
	}
	if claim := &progress.Claim; claim.Until.IsZero() {
		claim.Until = claim.From.Add(min(time.Since(claim.From), maxLockDelay))
	}
	result.Apply = progress
	return result
}
