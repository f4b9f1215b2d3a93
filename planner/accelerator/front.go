package accelerator

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/hashicorp/terraform-exec/tfexec"
)

// Front stands in for one run's providers. It serves one engine process after another.
type Front struct {
	run       Run
	keeper    *keeper
	providers []*provider

	ctx    context.Context // It ends every process.
	cancel context.CancelFunc
	work   sync.WaitGroup // The goroutines that Close waits for.
	closed sync.Once

	mu        sync.Mutex
	err       error
	lastWords []string
}

func newFront(run Run, providers int) (*Front, error) {
	keeper, err := startKeeper()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	return &Front{run: run, keeper: keeper, providers: make([]*provider, providers), ctx: ctx, cancel: cancel}, nil
}

// Reattach is the value of TF_REATTACH_PROVIDERS.
func (f *Front) Reattach() string {
	info := tfexec.ReattachInfo{}
	for _, p := range f.providers {
		info[p.release.Address] = tfexec.ReattachConfig{
			Protocol:        "grpc",
			ProtocolVersion: int(p.protocol),
			Pid:             f.keeper.pid(),
			Test:            true, // Or else the engine kills that process when it is done.
			Addr:            tfexec.ReattachConfigAddr{Network: "unix", String: p.socket},
		}
	}
	value, _ := json.Marshal(info) // Strings and numbers always marshal.
	return string(value)
}

// Err is not nil if what the engine said through this front cannot be trusted. A type that is
// missing from the schema shows only on the engine's side, as an error or a warning.
func (f *Front) Err() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.err
}

// fail records the first fault, and all that dying providers said.
func (f *Front) fail(p *provider, err error, lastWords string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil {
		f.err = fmt.Errorf("provider %s: %w", p.release.Address, err)
	}
	if lastWords != "" {
		f.lastWords = append(f.lastWords, fmt.Sprintf("Provider %s crashed:\n%s\n", p.release.Address, lastWords))
	}
}

// Close ends every provider, and whatever they started, and removes the sockets. It may be called twice.
func (f *Front) Close() {
	f.closed.Do(func() {
		f.cancel()
		for _, p := range f.providers {
			if p != nil && p.server != nil {
				p.server.Stop()
			}
		}
		f.work.Wait()
		f.keeper.close()
		for _, words := range f.lastWords {
			if f.run.Log != nil {
				fmt.Fprint(f.run.Log, words)
			}
		}
	})
}
