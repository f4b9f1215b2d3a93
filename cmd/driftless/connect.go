package main

import (
	"context"

	"driftless/daemon/api"
)

// withService calls use with the daemon that runs.
func (a *app) withService(ctx context.Context, use func(context.Context, api.Service) error) error {
	client, err := a.running()
	if err != nil {
		return err
	}
	return use(ctx, client)
}
