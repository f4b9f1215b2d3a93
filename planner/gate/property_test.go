package gate

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"driftless/internal/rig"
	"driftless/internal/stack"
)

// object is something real. Whether it is precious is the model's own account of its protection.
type object struct{ precious bool }

// history is a stack under any sequence of commits, drifts and people's commands, with an engine
// that knows nothing of prevent_destroy.
type history struct {
	spec     stack.Spec
	memory   Memory
	state    map[stack.Address]*object
	serial   uint64
	declared Declared
	moves    map[stack.Address]stack.Address
	replaced map[stack.Address]bool
	lifted   map[stack.Address]bool
	shown    []stack.PlanID
}

func someAddress(t *rapid.T) stack.Address {
	return rapid.SampledFrom([]stack.Address{"db.a", "db.b", "terraform_data.c", "module.m.db.d"}).Draw(t, "address")
}

func (h *history) plan() *stack.Plan {
	plan := &stack.Plan{}
	covered := map[stack.Address]bool{}
	for _, held := range slices.Sorted(maps.Keys(h.state)) {
		c := change(stack.NoOp, held)
		if to := h.moves[held]; to != "" && h.state[to] == nil && !covered[to] {
			c = change(stack.NoOp, to)
			c.MovedFrom = held
		}
		covered[c.Address] = true
		if _, declared := h.declared[c.Address]; !declared {
			c.Action = stack.Delete
		} else if h.replaced[c.Address] {
			c.Action = stack.Replace
		}
		if c.Action != stack.NoOp || c.MovedFrom != "" {
			plan.Changes = append(plan.Changes, c)
		}
	}
	for _, address := range slices.Sorted(maps.Keys(h.declared)) {
		if !covered[address] {
			plan.Changes = append(plan.Changes, change(stack.Create, address))
		}
	}
	plan.ID = stack.PlanID(fmt.Sprint(h.serial, plan.Changes))
	return plan
}

// run plans and judges as a reconcile does, and applies what the gate passes.
func (h *history) run(t *rapid.T, approved stack.PlanID) {
	plan := h.plan()
	for address, protects := range h.declared {
		if obj := h.state[address]; obj != nil {
			obj.precious = protects && !h.lifted[address]
		}
	}
	state := stack.State{Lineage: "l", Serial: h.serial, Resources: len(h.state)}
	h.memory = h.memory.Declare(h.declared).Follow(plan, h.declared)
	held := slices.Collect(maps.Keys(h.state))
	for _, c := range plan.Changes {
		if c.MovedFrom != "" {
			held = append(held, c.Address)
		}
	}
	h.memory = h.memory.See("here", state, held, h.declared)
	f := Facts{Spec: h.spec, Plan: plan, Memory: h.memory, Location: "here", State: state, InputsChanged: true, Fresh: true, Approved: approved}
	h.shown = append(h.shown, plan.ID)
	if Judge(f).Step != Apply {
		return
	}
	if approved != plan.ID && (h.spec.Apply != stack.ApplyAuto || len(h.lifted) > 0) || h.spec.Apply == stack.ApplyNever {
		t.Fatalf("a plan that nobody passed was applied: %v", plan.Changes)
	}
	for _, c := range plan.Changes {
		h.apply(t, c, approved == plan.ID)
	}
	h.serial, h.replaced, h.lifted = h.serial+1, map[stack.Address]bool{}, map[stack.Address]bool{}
	h.memory = f.Passed().Finished(h.declared)
	for address, obj := range h.state {
		obj.precious = h.declared[address]
	}
}

func (h *history) apply(t *rapid.T, c stack.Change, approved bool) {
	if c.MovedFrom != "" {
		h.state[c.Address] = h.state[c.MovedFrom]
		delete(h.state, c.MovedFrom)
		if protects, declared := h.declared[c.Address]; declared || h.lifted[c.Address] {
			h.state[c.Address].precious = protects && !h.lifted[c.Address]
		}
	}
	if c.Action.Destroys() {
		harmless := c.Action == stack.Replace && c.Type == "terraform_data"
		if h.state[c.Address].precious {
			t.Fatalf("the protected %s was destroyed", c.Address)
		}
		if !approved && !harmless && len(h.spec.AllowDestroy) == 0 {
			t.Fatalf("%s was destroyed unasked", c.Address)
		}
		delete(h.state, c.Address)
	}
	if c.Action.Creates() {
		h.state[c.Address] = &object{}
	}
}

func TestNoHistoryDestroysWhatIsProtected(t *testing.T) {
	rig.Property(t, func(t *rapid.T) {
		h := &history{
			spec:  stack.Spec{Apply: stack.ApplyAuto, Drift: stack.Drift{Correct: true}},
			state: map[stack.Address]*object{}, declared: Declared{}, shown: []stack.PlanID{""},
			moves: map[stack.Address]stack.Address{}, replaced: map[stack.Address]bool{}, lifted: map[stack.Address]bool{},
		}
		t.Repeat(map[string]func(*rapid.T){
			"declare": func(t *rapid.T) { h.declared[someAddress(t)] = rapid.Bool().Draw(t, "protect") },
			"delete":  func(t *rapid.T) { delete(h.declared, someAddress(t)) },
			"move": func(t *rapid.T) {
				from := someAddress(t)
				delete(h.declared, from)
				h.moves = map[stack.Address]stack.Address{from: someAddress(t)}
			},
			"drift": func(t *rapid.T) { h.replaced[someAddress(t)] = true },
			"configure": func(t *rapid.T) {
				h.spec.Apply = rapid.SampledFrom([]stack.ApplyMode{stack.ApplyAuto, stack.ApplyAuto, stack.ApplyManual, stack.ApplyNever}).Draw(t, "apply")
				h.spec.AllowDestroy = rapid.SampledFrom([][]string{nil, {"*"}}).Draw(t, "allow")
			},
			"unprotect": func(t *rapid.T) {
				if address := someAddress(t); slices.Contains(h.memory.Protected, address) {
					h.memory, h.lifted[address] = h.memory.Unprotect([]stack.Address{address}), true
					if obj := h.state[address]; obj != nil {
						obj.precious = false
					}
				}
			},
			"run":           func(t *rapid.T) { h.run(t, "") },
			"approve":       func(t *rapid.T) { h.run(t, h.plan().ID) },
			"approve stale": func(t *rapid.T) { h.run(t, rapid.SampledFrom(h.shown).Draw(t, "plan")) },
		})
	})
}
