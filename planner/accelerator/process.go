package accelerator

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// The engines allow a provider the same.
const (
	startTimeout = time.Minute
	exitTimeout  = 2 * time.Second
)

// process is one running provider.
type process struct {
	ctx    context.Context // When it ends, so does the process.
	end    context.CancelFunc
	shared sync.WaitGroup // The calls made on it as a spare.

	started  chan struct{} // Closed once the next three are set.
	startErr error
	protocol protocol
	client   *grpc.ClientConn

	priming  sync.Once
	primeErr error
}

// launch starts a process in the background.
func (p *provider) launch() *process {
	proc := &process{started: make(chan struct{})}
	proc.ctx, proc.end = context.WithCancel(p.front.ctx)
	p.front.work.Go(func() { p.supervise(proc) })
	return proc
}

// supervise runs a process from its start until it is reaped.
func (p *provider) supervise(proc *process) {
	stdout, stderr := newFirstLine(), &crashReport{}
	cmd := exec.Command(p.path)
	cmd.Dir, cmd.Env = p.front.run.ModuleDir, p.environment()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.WaitDelay = 100 * time.Millisecond // A child of the provider may hold the pipes.
	p.front.keeper.adopt(cmd)
	if err := cmd.Start(); err != nil {
		p.front.fail(p, err, "")
		proc.startErr = err
		close(proc.started)
		return
	}
	alive, died := context.WithCancelCause(context.Background())
	go func() {
		_ = cmd.Wait() // The state says more.
		died(fault{causeCrash, fmt.Errorf("it died: %s", cmd.ProcessState)})
	}()

	err := proc.connect(alive, stdout.line)
	if err != nil && proc.ctx.Err() == nil {
		p.front.fail(p, err, "")
	}
	proc.startErr = err
	close(proc.started)
	if err == nil {
		defer proc.client.Close()
		select {
		case <-alive.Done():
			p.front.fail(p, context.Cause(alive), "")
		case <-proc.ctx.Done():
			proc.shutDown(alive)
		}
	}
	_ = cmd.Process.Kill() // It has mostly gone already.
	<-alive.Done()
	if words := stderr.String(); words != "" && !cmd.ProcessState.Success() {
		p.front.fail(p, context.Cause(alive), words)
	}
}

// connect waits for the handshake, and opens the only connection that the process will have.
func (proc *process) connect(alive context.Context, handshake <-chan string) (err error) {
	var socket string
	select {
	case line := <-handshake:
		if proc.protocol, socket, err = parseHandshake(line); err != nil {
			return err
		}
	case <-alive.Done():
		return context.Cause(alive)
	case <-proc.ctx.Done():
		return proc.ctx.Err()
	case <-time.After(startTimeout):
		return errors.New("it did not start in time")
	}
	proc.client, err = grpc.NewClient("passthrough:///provider",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			// An old provider puts its socket in TMPDIR. Unlinked, nobody else can reach it, and no kill can leave it behind.
			defer os.Remove(socket)
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithIdleTimeout(0), grpc.WithDisableRetry(),
		grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(rawCodec{}), grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err == nil {
		go proc.drain(alive)
	}
	return err
}

// drain reads what the provider prints once it serves, or it would block. The engines drop it too.
func (proc *process) drain(ctx context.Context) {
	stream, err := proc.open(ctx, stdioMethod)
	if err == nil {
		err = errors.Join(stream.SendMsg(new([]byte)), stream.CloseSend())
	}
	for err == nil {
		err = stream.RecvMsg(new([]byte))
	}
}

// shutDown gives the provider the chance to clean up that the engine would give it.
func (proc *process) shutDown(alive context.Context) {
	ctx, cancel := context.WithTimeout(alive, exitTimeout)
	defer cancel()
	// It mostly exits before it answers.
	if _, err := proc.call(ctx, shutdownMethod); status.Code(err) != codes.Unimplemented {
		<-ctx.Done()
	}
}

// wait returns once the process can be called.
func (proc *process) wait(ctx context.Context) error {
	select {
	case <-proc.started:
		return proc.startErr
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (proc *process) open(ctx context.Context, method string) (grpc.ClientStream, error) {
	return proc.client.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, method)
}

// call makes a call whose request is empty.
func (proc *process) call(ctx context.Context, method string) (answer []byte, err error) {
	err = proc.client.Invoke(ctx, method, new([]byte), &answer)
	return answer, err
}

// prime makes the schema call, unless it has been made.
func (proc *process) prime() error {
	proc.priming.Do(func() { _, proc.primeErr = proc.call(proc.ctx, proc.protocol.schemaMethod()) })
	return proc.primeErr
}

// schemas asks a new process for its schemas.
func (proc *process) schemas(ctx context.Context) (all schemas, err error) {
	all.protocol = proc.protocol
	if all.provider, err = proc.call(ctx, proc.protocol.schemaMethod()); err != nil {
		return all, err
	}
	proc.priming.Do(func() {})
	all.identity, err = proc.call(ctx, proc.protocol.identityMethod())
	if all.hasIdentity = status.Code(err) != codes.Unimplemented; !all.hasIdentity {
		return all, nil
	}
	return all, err
}
