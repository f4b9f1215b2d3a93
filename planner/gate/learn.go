package gate

import (
	"fmt"
	"maps"
	"slices"

	"driftless/internal/stack"
)

// Declared maps the block address of each resource that a revision declares to whether it has
// prevent_destroy.
type Declared map[stack.Address]bool

// Declare learns the protections of a revision. One ends only where the revision declares the
// resource without it: a resource that is merely absent stays protected.
func (m Memory) Declare(declared Declared) Memory {
	protected := slices.Clone(m.Protected)
	for block, protects := range declared {
		if protects {
			protected = append(protected, block)
		}
	}
	m.Protected = sortedSet(slices.DeleteFunc(protected, func(block stack.Address) bool {
		protects, present := declared[block]
		return present && !protects || slices.Contains(m.Lifted, block)
	}))
	return m
}

// Follow carries protections along the plan's moves, to addresses that the revision does not
// declare. One that it declares has the protection that it is declared with.
func (m Memory) Follow(plan *stack.Plan, declared Declared) Memory {
	protected := slices.Clone(m.Protected)
	for _, c := range plan.Changes {
		if _, present := declared[c.Address.Block()]; !present && c.MovedFrom != "" && m.protects(c.MovedFrom) {
			protected = append(protected, c.Address.Block())
		}
	}
	m.Protected = sortedSet(protected)
	return m
}

// See remembers the stack's own state, and ends the protection of what is neither in it nor declared.
func (m Memory) See(at stack.Location, state stack.State, held []stack.Address, declared Declared) Memory {
	m.Location, m.Seen = at, state
	m.Applied = m.Applied || state.Resources > 0
	if len(m.Protected) == 0 {
		return m
	}
	inState := make(map[stack.Address]bool, len(held))
	for _, address := range held {
		inState[address.Block()] = true
	}
	m.Protected = slices.DeleteFunc(slices.Clone(m.Protected), func(block stack.Address) bool {
		return !inState[block] && !declared[block]
	})
	return m
}

// Acquit drops the suspects that the state holds and the plan does not create again.
func (m Memory) Acquit(plan *stack.Plan, held []stack.Address) Memory {
	again := Creates(plan)
	m.Suspects = maps.Clone(m.Suspects)
	maps.DeleteFunc(m.Suspects, func(address stack.Address, _ string) bool {
		return slices.Contains(held, address) && !slices.Contains(again, address)
	})
	return m
}

// Strays names the suspects, or returns "" if there are none.
func (m Memory) Strays() string {
	var names []stack.Address
	for _, address := range slices.Sorted(maps.Keys(m.Suspects)) {
		if id := m.Suspects[address]; id != "" {
			address += stack.Address(fmt.Sprintf(" (id %s)", id))
		}
		names = append(names, address)
	}
	return when(len(names) > 0, "an apply was killed while creating "+list(names)+", which may exist outside the state")
}

// Unprotect lifts protections until the next apply.
func (m Memory) Unprotect(blocks []stack.Address) Memory {
	m.Lifted = sortedSet(slices.Concat(m.Lifted, blocks))
	return m.Declare(nil)
}

// Protect adds protections that were learned elsewhere: by a snapshot, or by a stack that moved here.
func (m Memory) Protect(blocks []stack.Address) Memory {
	m.Protected = slices.Concat(m.Protected, blocks)
	return m.Declare(nil)
}

// Endangered lists the protected addresses that the plan deletes or replaces.
func (m Memory) Endangered(plan *stack.Plan) []stack.Address {
	return addresses(plan.Changes, func(c stack.Change) bool { return destroys(c) && m.protects(c.Address) })
}

func (m Memory) protects(address stack.Address) bool {
	_, found := slices.BinarySearch(m.Protected, address.Block())
	return found
}

// Settled is the memory after a verdict of Settle: the drift has stayed away.
func (f Facts) Settled() Memory {
	m := f.Memory
	m.Rejected, m.Correction, m.Corrections = "", "", 0
	return m
}

// Passed is the memory once the plan has begun to be applied: whatever doubts there were are spent.
func (f Facts) Passed() Memory {
	m := f.Settled()
	m.Applied, m.Restored, m.Suspects, m.Resembled = true, false, nil, ""
	if f.correcting() && !f.approved() {
		m.Correction, m.Corrections = f.correction(), 1
		if m.Correction == f.Memory.Correction {
			m.Corrections += f.Memory.Corrections
		}
	}
	return m
}

// Finished is the memory once a whole plan has been applied: what was unprotected for it is
// protected again, if the code still says so.
func (m Memory) Finished(declared Declared) Memory {
	lifted := m.Lifted
	m.Lifted = nil
	return m.Protect(slices.DeleteFunc(slices.Clone(lifted), func(block stack.Address) bool { return !declared[block] }))
}

func sortedSet(all []stack.Address) []stack.Address {
	slices.Sort(all)
	return slices.Compact(all)
}
