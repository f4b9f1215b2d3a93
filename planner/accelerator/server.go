package accelerator

import (
	"context"
	"errors"
	"io"
	"math"
	"net"
	"path"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
)

// listen serves the provider on a socket of its own.
func (p *provider) listen(socket string) error {
	inner, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	p.socket = socket
	p.server = grpc.NewServer(
		grpc.ForceServerCodec(rawCodec{}),
		grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error { return p.handle(stream) }),
		grpc.MaxRecvMsgSize(math.MaxInt32),
		grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
		grpc.WaitForHandlers(true), // So that none launches a process after Close.
	)
	p.front.work.Go(func() {
		if err := p.server.Serve(listener{inner}); err != nil && p.front.ctx.Err() == nil {
			p.front.fail(p, err, "")
		}
	})
	return nil
}

// handle answers one call of the engine.
func (p *provider) handle(stream grpc.ServerStream) error {
	ctx := stream.Context()
	method, _ := grpc.Method(ctx)
	from, _ := peer.FromContext(ctx)
	conn := from.Addr.(*connection)
	switch method {
	case brokerMethod, stdioMethod:
		<-ctx.Done()
		return nil
	case shutdownMethod:
		return reply(stream, nil)
	case p.protocol.schemaMethod(), p.protocol.identityMethod():
		return p.serveSchema(stream, method)
	case p.protocol.stopMethod():
		if proc := p.toStop(conn); proc != nil && proc.wait(ctx) == nil {
			return p.forward(stream, proc, method)
		}
		return reply(stream, nil)
	}
	configure := method == p.protocol.configureMethod()
	proc, done := p.borrow(conn, configure)
	defer done()
	if err := p.prepare(ctx, proc, configure); err != nil {
		return err
	}
	return p.forward(stream, proc, method)
}

func (p *provider) serveSchema(stream grpc.ServerStream, method string) error {
	served, err := p.schemas(stream.Context())
	switch {
	case err != nil:
		return err
	case method == p.protocol.schemaMethod():
		return reply(stream, served.provider)
	case !served.hasIdentity:
		return status.Error(codes.Unimplemented, "unknown method "+path.Base(method))
	}
	return reply(stream, served.identity)
}

func reply(stream grpc.ServerStream, answer []byte) error {
	if err := stream.RecvMsg(new([]byte)); err != nil {
		return err
	}
	return stream.SendMsg(&answer)
}

// forward relays one call. To gRPC a plain call is a stream of one message each way.
func (p *provider) forward(engine grpc.ServerStream, proc *process, method string) error {
	ctx, cancel := context.WithCancel(engine.Context())
	defer cancel()
	upstream, err := proc.open(ctx, method)
	if err == nil {
		go func() {
			// If either side breaks, the relay below learns why.
			if relay(engine, upstream) == nil {
				_ = upstream.CloseSend()
			}
		}()
		err = relay(upstream, engine)
	}
	if status.Code(err) == codes.Unavailable && ctx.Err() == nil && proc.ctx.Err() == nil {
		// The engine may give up before the provider's exit is noticed.
		p.front.fail(p, fault{causeCrash, err}, "")
	}
	return err
}

// messages is either end of a call.
type messages interface {
	SendMsg(message any) error
	RecvMsg(message any) error
}

func relay(from, to messages) error {
	for {
		var message []byte
		if err := from.RecvMsg(&message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := to.SendMsg(&message); err != nil {
			return err
		}
	}
}

// listener makes each accepted connection known to the calls that arrive on it.
type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	return &connection{Conn: inner, ctx: ctx, cancel: cancel}, nil
}

// connection is what the engine takes for one provider process. It is its own remote address,
// which is the one thing of a connection that gRPC hands to a call.
type connection struct {
	net.Conn
	ctx    context.Context // It ends with the connection.
	cancel context.CancelFunc
	own    *process // Set by Configure, under the provider's lock.
}

func (c *connection) RemoteAddr() net.Addr { return c }
func (c *connection) Network() string      { return "unix" }
func (c *connection) String() string       { return "engine" }

func (c *connection) Close() error {
	c.cancel()
	return c.Conn.Close()
}
