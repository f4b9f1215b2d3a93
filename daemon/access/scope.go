package access

import (
	"context"
	"slices"
	"strings"

	"driftless/daemon/api"
	"driftless/daemon/config"
	"driftless/internal/stack"
)

// allow refuses a principal who lacks the role on a stack. It says the same whether or not the stack exists.
func allow(ctx context.Context, role config.Role, id stack.ID) error {
	if p := From(ctx); !p.Can(role, id) {
		return api.Errorf(api.CodeForbidden, "%s does not have the %s role on %s", p.Name, role, id)
	}
	return nil
}

// narrow turns patterns into ones that match only stacks on which the principal has the role. A
// glob passes over the others, and naming one outright is refused. The result is empty only for
// a principal with no limits, for an empty list means every stack.
func (g guard) narrow(ctx context.Context, role config.Role, patterns []string) ([]string, error) {
	p := From(ctx)
	if p.CanEverywhere(role) {
		return patterns, nil
	}
	for _, pattern := range patterns {
		if id := stack.ID(pattern); id.Pattern() == pattern {
			if err := allow(ctx, role, id); err != nil {
				return nil, err
			}
		}
	}
	status, err := g.svc.Status(ctx, nil)
	if err != nil {
		return nil, err
	}
	var allowed []string
	closed := map[string]bool{}
	for _, st := range status.Stacks {
		if !p.Can(role, st.ID) {
			closed[string(st.ID)] = true
		} else if st.ID.MatchesAny(patterns) {
			allowed = append(allowed, st.ID.Pattern())
		}
	}
	// A pattern also matches the ID that is spelt like it, backslashes and all.
	allowed = slices.DeleteFunc(allowed, func(pattern string) bool { return closed[pattern] })
	if len(allowed) > 0 {
		return allowed, nil
	}
	if !p.CanSomewhere(role) {
		return nil, api.Errorf(api.CodeForbidden, "%s does not have the %s role", p.Name, role)
	}
	return nil, api.Errorf(api.CodeNotFound, "%s has the %s role on no stack that matches %q", p.Name, role, strings.Join(patterns, " "))
}

// seesSource reports whether the principal's scope reaches into a source.
func (p Principal) seesSource(name string) bool {
	return p.CanEverywhere(config.Viewer) || slices.ContainsFunc(p.Grants, func(g Grant) bool {
		return slices.ContainsFunc(g.Stacks, func(pattern string) bool { return stack.ID(name).Matches(stack.ID(pattern).Source()) })
	})
}

// visible is a stack without the names of dependencies that the principal may not see.
func (p Principal) visible(st api.Stack) api.Stack {
	st.Dependencies = slices.DeleteFunc(slices.Clone(st.Dependencies), func(id stack.ID) bool { return !p.Can(config.Viewer, id) })
	return st
}

// shown applies visible to an answer that is a stack or a list of them.
func shown[T any](p Principal, answer T) T {
	switch held := any(&answer).(type) {
	case *api.Stack:
		*held = p.visible(*held)
	case *[]api.Stack:
		*held = slices.Clone(*held)
		for i, st := range *held {
			(*held)[i] = p.visible(st)
		}
	}
	return answer
}

// filter leaves of a status what the principal may see.
func (p Principal) filter(status api.Status) api.Status {
	if p.CanEverywhere(config.Viewer) {
		return status
	}
	// What is wrong with the daemon as a whole can name any stack.
	seen := api.Status{Backups: api.Backups{LastPass: status.Backups.LastPass, NextPass: status.Backups.NextPass}}
	if status.Backups.Error != "" {
		seen.Backups.Error = "Ask somebody whose role covers every stack for the cause."
	}
	for _, source := range status.Sources {
		if p.seesSource(source.Name) {
			seen.Sources = append(seen.Sources, source)
		}
	}
	for _, st := range status.Stacks {
		if p.Can(config.Viewer, st.ID) {
			seen.Stacks = append(seen.Stacks, p.visible(st))
		}
	}
	return seen
}
