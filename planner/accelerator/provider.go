package accelerator

import (
	"context"
	"sync"

	"google.golang.org/grpc"

	"driftless/planner/providers"
)

// provider decides which of one provider's processes answers each of the engine's connections.
//
// The engine opens a connection wherever it would have started a process, and all aliases reach one
// address. A process keeps only its last configuration, so a configured one is never shared.
type provider struct {
	front    *Front
	release  providers.Release
	path     string
	cached   bool // Its schemas came from the cache, so no process needs to be asked for them.
	protocol protocol
	socket   string
	server   *grpc.Server

	described chan struct{} // Closed once the next two are set.
	served    schemas
	schemaErr error

	mu    sync.Mutex
	spare *process // Not configured, and shared by the connections that are not. It may be nil.
}

// describe sets what the engine is told of the provider's types.
func (p *provider) describe(whole schemas, err error, types typeSet) {
	if err == nil {
		p.served, err = whole.prune(types)
	}
	p.schemaErr = err
	close(p.described)
}

// schemas waits for describe.
func (p *provider) schemas(ctx context.Context) (schemas, error) {
	select {
	case <-p.described:
		return p.served, p.schemaErr
	case <-ctx.Done():
		return schemas{}, ctx.Err()
	}
}

// borrow returns the process for one call on this connection, and what to call afterwards.
func (p *provider) borrow(conn *connection, configure bool) (*process, func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if conn.own != nil {
		return conn.own, func() {}
	}
	if p.spare == nil {
		p.spare = p.launch()
	}
	proc := p.spare
	if !configure {
		proc.shared.Add(1)
		return proc, proc.shared.Done
	}
	conn.own, p.spare = proc, nil
	// The engine closes its connections only when it exits.
	context.AfterFunc(conn.ctx, proc.end)
	return proc, func() {}
}

// toStop returns the process that may be working for this connection, and starts none. A spare is
// given up, for a provider may stay stopped.
func (p *provider) toStop(conn *connection) *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	if conn.own != nil {
		return conn.own
	}
	proc := p.spare
	p.spare = nil
	return proc
}

// prepare waits until the process can take a call. One that does not say that the schema call is
// optional sets itself up in that call, which the engine made to the front alone.
func (p *provider) prepare(ctx context.Context, proc *process, configure bool) error {
	served, err := p.schemas(ctx)
	if err != nil {
		return err
	}
	if err := proc.wait(ctx); err != nil {
		return err
	}
	if !served.optional() {
		if err := proc.prime(); err != nil {
			return err
		}
	}
	if configure {
		proc.shared.Wait() // No other connection's call may see this configuration.
	}
	return nil
}
