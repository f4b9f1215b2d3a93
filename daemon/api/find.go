package api

import (
	"context"

	"driftless/internal/stack"
)

// FindStack returns where the one stack with this ID stands.
func FindStack(ctx context.Context, svc Viewer, id stack.ID) (Stack, error) {
	status, err := svc.Status(ctx, []string{id.Pattern()})
	if err != nil {
		return Stack{}, err
	}
	for _, st := range status.Stacks {
		if st.ID == id {
			return st, nil
		}
	}
	return Stack{}, Errorf(CodeNotFound, "no stack is called %s; `driftless status` lists them", id.ShellWord())
}
