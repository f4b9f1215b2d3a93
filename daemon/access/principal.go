package access

import (
	"context"
	"slices"

	"driftless/daemon/config"
	"driftless/internal/stack"
)

// Grant is a role on the stacks that match some patterns. No patterns mean every stack.
type Grant struct {
	Role   config.Role
	Stacks []string
}

func (g Grant) gives(role config.Role) bool {
	ranks := []config.Role{config.Viewer, config.Approver, config.Admin}
	return slices.Index(ranks, g.Role) >= slices.Index(ranks, role)
}

// Principal is who makes a request, and what they may do. The zero value may do nothing.
type Principal struct {
	Name   string
	Grants []Grant
	// CSRF is the secret that a browser's session sends with each change. A token has none.
	CSRF string
}

// Can reports whether the principal has at least the role on the stack.
func (p Principal) Can(role config.Role, id stack.ID) bool {
	return slices.ContainsFunc(p.Grants, func(g Grant) bool { return g.gives(role) && id.MatchesAny(g.Stacks) })
}

// CanEverywhere reports whether the principal has at least the role, with no limit on the stacks.
func (p Principal) CanEverywhere(role config.Role) bool {
	return slices.ContainsFunc(p.Grants, func(g Grant) bool { return g.gives(role) && len(g.Stacks) == 0 })
}

// CanSomewhere reports whether the principal has at least the role on any stacks.
func (p Principal) CanSomewhere(role config.Role) bool {
	return slices.ContainsFunc(p.Grants, func(g Grant) bool { return g.gives(role) })
}

type principalKey struct{}

// withPrincipal says who makes the calls under the context.
func withPrincipal(ctx context.Context, p Principal) context.Context {
	return context.WithValue(ctx, principalKey{}, p)
}

// From returns the principal given to withPrincipal, or the zero one.
func From(ctx context.Context) Principal {
	p, _ := ctx.Value(principalKey{}).(Principal)
	return p
}
