package backups

import "driftless/internal/stack"

// expired returns those of one stack's snapshots, given newest first, that are not kept. Whatever
// the numbers, these stay: the newest, the newest unsaved one, and the newest with resources of each
// lineage, so that no run of empty or fresh states can push out the last record of real resources.
//
// It reads no clock, so a stack that stops changing keeps its history.
func (k Keep) expired(entries []entry) []entry {
	if k == (Keep{}) {
		k = DefaultKeep()
	}
	days, months := quota[int]{limit: k.Daily}, quota[int]{limit: k.Monthly}
	lineages, unsaved := quota[string]{limit: len(entries)}, quota[bool]{limit: 1}
	suspects := quota[string]{limit: len(entries)}
	var expired []entry
	for i, e := range entries {
		year, month, day := e.time.UTC().Date()
		// Every rule sees every snapshot, whether or not another rule keeps it.
		daily := days.first(year*10000 + int(month)*100 + day)
		monthly := months.first(year*100 + int(month))
		peers := &lineages
		if e.cause == stack.CauseSuspect { // It must not stand in for the state that it fell short of.
			peers = &suspects
		}
		lastWithResources := e.resources > 0 && peers.first(e.lineage)
		lastUnsaved := e.cause == stack.CauseUnsaved && unsaved.first(true)
		if i >= max(k.Last, 1) && !daily && !monthly && !lastWithResources && !lastUnsaved {
			expired = append(expired, e)
		}
	}
	return expired
}

// quota admits the first member of each of a limited number of groups.
type quota[Group comparable] struct {
	limit int
	seen  map[Group]bool
}

func (q *quota[Group]) first(group Group) bool {
	if q.seen[group] || len(q.seen) >= q.limit {
		return false
	}
	if q.seen == nil {
		q.seen = map[Group]bool{}
	}
	q.seen[group] = true
	return true
}
