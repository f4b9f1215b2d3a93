package rig

import (
	"net"
	"testing"
	"time"
)

// patience is far more than any step needs on an idle machine, for tests also run on busy ones.
const patience = 3 * time.Minute

// Eventually waits until cond holds, and ends the test if it never does.
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; !cond(); pause = min(2*pause, 250*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %s for %s", patience, what)
		}
		time.Sleep(pause)
	}
}

// FreePort returns a loopback port that nothing listens on.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	defer listener.Close()
	// A closed connection holds the port in TIME_WAIT for a minute. Meanwhile the kernel hands it to
	// no parallel test, while a server that asks for it by number still gets it.
	client, err := net.Dial("tcp", listener.Addr().String())
	Check(t, err)
	defer client.Close()
	accepted, err := listener.Accept()
	Check(t, err)
	Check(t, accepted.Close())
	return listener.Addr().(*net.TCPAddr).Port
}
