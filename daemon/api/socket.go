package api

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"sync"
)

// Listen opens a socket that only this user may use. It replaces one that was left behind, so
// the caller must hold the data directory's lock. Closing the listener removes the socket.
func Listen(socket string) (net.Listener, error) {
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	inner, err := byShortPath(socket, func(path string) (*net.UnixListener, error) {
		return net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
	})
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", socket, err)
	}
	inner.SetUnlinkOnClose(false) // It would unlink the short path.
	l := &listener{UnixListener: inner, unlink: sync.OnceValue(func() error { return os.Remove(socket) })}
	if err := os.Chmod(socket, 0o600); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Probe reports why the socket takes no connection, or nil if it does.
func Probe(ctx context.Context, socket string) error {
	conn, err := dialSocket(ctx, socket)
	if err != nil {
		return err
	}
	return conn.Close()
}

func dialSocket(ctx context.Context, socket string) (net.Conn, error) {
	return byShortPath(socket, func(path string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	})
}

// byShortPath gives use a name for the socket that fits the system's limit of about 100 bytes,
// through a short-lived link to its directory.
func byShortPath[T any](socket string, use func(path string) (T, error)) (none T, err error) {
	const longest = 100
	if len(socket) <= longest {
		return use(socket)
	}
	dir, err := filepath.Abs(filepath.Dir(socket))
	if err != nil {
		return none, err
	}
	private, err := os.MkdirTemp("/tmp", "driftless") // $TMPDIR may be too long itself.
	if err != nil {
		return none, err
	}
	defer os.RemoveAll(private)
	link := filepath.Join(private, "d")
	if err := os.Symlink(dir, link); err != nil {
		return none, err
	}
	return use(filepath.Join(link, filepath.Base(socket)))
}

type listener struct {
	*net.UnixListener
	unlink func() error
}

func (l *listener) Accept() (net.Conn, error) {
	conn, err := l.AcceptUnix()
	if err != nil {
		return nil, err
	}
	return peerConn{conn, peerName(conn)}, nil
}

func (l *listener) Close() error { return errors.Join(l.UnixListener.Close(), l.unlink()) }

// peerConn's remote address is the name of the user at its other end.
type peerConn struct {
	*net.UnixConn
	user string
}

func (c peerConn) RemoteAddr() net.Addr { return &net.UnixAddr{Net: "unix", Name: c.user} }

func peerName(conn *net.UnixConn) string {
	name := "unknown user"
	raw, err := conn.SyscallConn()
	if err != nil {
		return name
	}
	_ = raw.Control(func(fd uintptr) { // It fails only on a connection that is closed.
		if uid, err := peerUID(int(fd)); err == nil {
			name = UserName(uid)
		}
	})
	return name
}

// UserName is the actor's name for a user of this machine.
func UserName(uid int) string {
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return account.Username
	}
	return "uid " + strconv.Itoa(uid)
}

// Local names the actor of each request that came through a listener made by Listen.
func Local(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(WithActor(r.Context(), r.RemoteAddr)))
	})
}
