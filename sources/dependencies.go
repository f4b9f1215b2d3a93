package sources

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"driftless/internal/stack"
	"driftless/sources/manifest"
)

// linkDependencies gives each dependency the ID of the stack that it names.
func (r *Revision) linkDependencies(source string) {
	for i := range r.Stacks {
		s := &r.Stacks[i]
		s.Spec.Dependencies = slices.Clone(s.Spec.Dependencies) // Other revisions share the original.
		for j, dependency := range s.Spec.Dependencies {
			id, err := r.upstream(source, dependency, s.Spec.Label)
			s.Spec.Dependencies[j].Stack = id
			if err != nil && s.Err == nil {
				s.Err = fmt.Errorf("%s: dependency %q: %w", path.Join(s.Spec.Dir, manifest.FileName), dependency.Name, err)
			}
		}
	}
}

func (r *Revision) upstream(source string, dependency stack.Dependency, ownLabel string) (stack.ID, error) {
	unit := r.units[dependency.Dir]
	if unit == nil && r.HasManifest(dependency.Dir) {
		return "", fmt.Errorf("%s is not among the source's paths; add it to them", dependency.Dir)
	}
	if unit == nil {
		return "", fmt.Errorf("%s has no %s", dependency.Dir, manifest.FileName)
	}
	var labels []string
	for _, spec := range unit.specs {
		if spec.Label == dependency.Label || spec.Label == "" && dependency.Label == ownLabel {
			return spec.ID, nil
		}
		labels = append(labels, spec.Label)
	}
	switch {
	case unit.err != nil:
		return manifest.ID(source, dependency.Dir), nil //nolint:nilerr // A broken manifest fails its own stacks only; their dependents wait.
	case labels[0] == "":
		return "", fmt.Errorf("%s has no stack blocks; remove stack = %q", dependency.Dir, dependency.Label)
	}
	return "", fmt.Errorf("%s holds the stacks %s; choose one with stack = \"…\"", dependency.Dir, strings.Join(labels, ", "))
}

// refuseCycles fails every stack that depends on itself, by whatever way.
func (r *Revision) refuseCycles() {
	g := graph{edges: map[stack.ID][]stack.ID{}, order: map[stack.ID]int{}, done: map[stack.ID]bool{}, cycles: map[stack.ID]error{}}
	for i := range r.Stacks {
		for _, dependency := range r.Stacks[i].Spec.Dependencies {
			id := r.Stacks[i].Spec.ID
			g.edges[id] = append(g.edges[id], dependency.Stack)
		}
	}
	for id := range g.edges {
		if g.order[id] == 0 {
			g.visit(id)
		}
	}
	for i := range r.Stacks {
		r.Stacks[i].Err = cmp.Or(r.Stacks[i].Err, g.cycles[r.Stacks[i].Spec.ID])
	}
}

// graph finds strongly connected components by Tarjan's algorithm.
type graph struct {
	edges  map[stack.ID][]stack.ID
	order  map[stack.ID]int
	done   map[stack.ID]bool
	open   []stack.ID
	cycles map[stack.ID]error
}

// visit returns the order of the earliest open stack that id reaches.
func (g *graph) visit(id stack.ID) int {
	g.order[id] = len(g.order) + 1
	low, start := g.order[id], len(g.open)
	g.open = append(g.open, id)
	for _, next := range g.edges[id] {
		if g.order[next] == 0 {
			low = min(low, g.visit(next))
		} else if !g.done[next] {
			low = min(low, g.order[next])
		}
	}
	if low < g.order[id] {
		return low
	}
	component := g.open[start:]
	g.open = g.open[:start]
	var err error
	if len(component) > 1 || slices.Contains(g.edges[id], id) {
		err = fmt.Errorf("dependency cycle: %s; remove one of these dependencies", g.cycleThrough(slices.Min(component)))
	}
	for _, member := range component {
		g.done[member], g.cycles[member] = true, err
	}
	return low
}

// cycleThrough names the shortest way from a stack that is on a cycle back to itself.
func (g *graph) cycleThrough(first stack.ID) string {
	from := map[stack.ID]stack.ID{}
	for queue := []stack.ID{first}; from[first] == ""; queue = queue[1:] {
		for _, next := range g.edges[queue[0]] {
			if from[next] == "" && !g.done[next] {
				from[next], queue = queue[0], append(queue, next)
			}
		}
	}
	way := []string{string(first)}
	for id := from[first]; id != first; id = from[id] {
		way = append(way, string(id))
	}
	way = append(way, string(first))
	slices.Reverse(way)
	return strings.Join(way, " -> ")
}
