package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"golang.org/x/net/proxy"
)

// stream is a session over a pair of pipes, which end with the context that opened them. go-git's
// own sessions of this kind cannot be interrupted while they connect, and leave a connection open.
type stream struct {
	in  io.WriteCloser
	out io.Reader
	// end hangs up, and returns what the other side wrote to its standard error.
	end   func() string
	asked bool
}

func newStream(in io.WriteCloser, out io.Reader, end func() string) *stream {
	return &stream{in: in, out: out, end: sync.OnceValue(end)}
}

func (s *stream) AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error) {
	refs := packp.NewAdvRefs()
	if err := refs.Decode(s.out); err != nil && !errors.Is(err, packp.ErrEmptyAdvRefs) {
		return nil, s.failed(err)
	}
	return refs, nil
}

func (s *stream) UploadPack(_ context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	s.asked = true
	var message bytes.Buffer
	err := errors.Join(request.UploadRequest.Encode(&message), request.UploadHaves.Encode(&message, false),
		pktline.NewEncoder(&message).EncodeString("done\n"))
	if err != nil {
		return nil, err
	}
	response := packp.NewUploadPackResponse(request)
	if _, err = message.WriteTo(s.in); err == nil {
		err = response.Decode(io.NopCloser(s.out))
	}
	if err != nil {
		return nil, s.failed(err)
	}
	return response, nil
}

// failed prefers the other side's own words to an error that only says that it hung up.
func (s *stream) failed(err error) error {
	if said := strings.TrimSpace(s.end()); said != "" {
		return errors.New(said)
	}
	return err
}

func (s *stream) Close() error {
	if !s.asked {
		_ = pktline.NewEncoder(s.in).Flush() // It only spares the server's log a complaint.
	}
	s.end()
	return nil
}

func startLocal(ctx context.Context, path string) (session, error) {
	command := exec.CommandContext(ctx, "git", "-c", "uploadpack.allowAnySHA1InWant=true", "upload-pack", "--", path)
	command.Env = append(os.Environ(), "GIT_PROTOCOL=version=0")
	command.WaitDelay = time.Second
	var said bytes.Buffer
	command.Stderr = &said
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, fmt.Errorf("reading a local repository needs the git program: %w", err)
	}
	// Killing git does not kill the child that writes the pack, which keeps the pipe open.
	context.AfterFunc(ctx, func() { out.Close() })
	return newStream(in, out, func() string {
		_, _, _ = in.Close(), out.Close(), command.Wait() // Whatever went wrong, git said so.
		return said.String()
	}), nil
}

// connectDaemon speaks git://.
func (r *Remote) connectDaemon(ctx context.Context) (session, error) {
	conn, err := r.dial(ctx)
	if err != nil {
		return nil, err
	}
	hello := packp.GitProtoRequest{RequestCommand: transport.UploadPackServiceName, Pathname: r.Address.path, Host: r.Address.Host()}
	return newStream(conn, conn, func() string { conn.Close(); return "" }), hello.Encode(conn)
}

// dial opens a connection that ends with the context.
func (r *Remote) dial(ctx context.Context) (net.Conn, error) {
	dial := proxy.Dial
	if r.Proxy != nil {
		socks, err := proxy.FromURL(r.Proxy, proxy.Direct)
		through, usable := socks.(proxy.ContextDialer)
		if err != nil || !usable {
			return nil, fmt.Errorf("%s needs a socks5:// proxy; use one, or an https URL", r.Address.scheme)
		}
		dial = through.DialContext
	}
	conn, err := dial(ctx, "tcp", r.Address.hostPort())
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	return conn, nil
}
