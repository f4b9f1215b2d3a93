package web

import (
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"driftless/daemon/access"
	"driftless/daemon/config"
	"driftless/internal/rig"
)

// pipes is a listener that the clock of a synctest bubble rules.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error { return nil }
func (pipes) Addr() net.Addr { return &net.UnixAddr{} }

func TestABodyThatNeverComesHoldsNoConnection(t *testing.T) {
	for _, path := range []string{"/login", "/api/v1/sync"} {
		synctest.Test(t, func(t *testing.T) {
			listener := make(pipes)
			defer close(listener)
			go func() {
				_ = http.Serve(listener, Handler(nil, access.New(func() *config.Config { return &config.Config{} })))
			}()
			client, server := net.Pipe()
			listener <- server
			start := time.Now()
			_, err := io.WriteString(client, "POST "+path+" HTTP/1.1\r\nHost: x\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 9\r\n\r\n")
			rig.Check(t, err)
			_, err = io.ReadAll(client)
			if held := time.Since(start); err != nil || held > bodyPatience+time.Second {
				t.Errorf("%s held the connection for %s: %v", path, held, err)
			}
		})
	}
}
