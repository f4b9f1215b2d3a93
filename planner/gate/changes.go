package gate

import (
	"fmt"
	"strings"

	"driftless/internal/stack"
)

func anyChange(stack.Change) bool  { return true }
func creates(c stack.Change) bool  { return c.Action.Creates() }
func destroys(c stack.Change) bool { return c.Action.Destroys() }

// Creates lists the addresses at which a plan makes an object.
func Creates(plan *stack.Plan) []stack.Address { return addresses(plan.Changes, creates) }

func (f Facts) changed(wanted func(stack.Change) bool) []stack.Address {
	return addresses(f.Plan.Changes, wanted)
}

func addresses(changes []stack.Change, wanted func(stack.Change) bool) []stack.Address {
	var found []stack.Address
	for _, c := range changes {
		if wanted(c) {
			found = append(found, c.Address)
		}
	}
	return found
}

// list names addresses in a message, which has room for only so many.
func list(all []stack.Address) string {
	const most = 10
	names := make([]string, min(len(all), most))
	for i := range names {
		names[i] = string(all[i])
	}
	if len(all) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(all)-most)
	}
	return strings.Join(names, ", ")
}

// blockWords gives the blocks that declare the addresses, as arguments of a command.
func blockWords(all []stack.Address) string {
	blocks := make([]stack.Address, len(all))
	for i, address := range all {
		blocks[i] = address.Block()
	}
	var words []string
	for _, block := range sortedSet(blocks) {
		words = append(words, block.ShellWord())
	}
	return strings.Join(words, " ")
}
