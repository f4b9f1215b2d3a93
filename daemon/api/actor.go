package api

import (
	"context"

	"driftless/internal/stack"
)

type actorKey struct{}

// WithActor names the person or token on whose behalf a call is made.
func WithActor(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, actorKey{}, name)
}

// Actor returns the name given to WithActor, or "".
func Actor(ctx context.Context) string {
	name, _ := ctx.Value(actorKey{}).(string)
	return name
}

type scopeKey struct{}

// WithScope limits the stacks that a call may reach beyond those that it names.
func WithScope(ctx context.Context, covers func(stack.ID) bool) context.Context {
	return context.WithValue(ctx, scopeKey{}, covers)
}

// InScope reports whether the call may act on the stack.
func InScope(ctx context.Context, id stack.ID) bool {
	covers, limited := ctx.Value(scopeKey{}).(func(stack.ID) bool)
	return !limited || covers(id)
}
