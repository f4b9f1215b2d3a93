package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"driftless/internal/stack"
)

func (r *Remote) connectSSH(ctx context.Context, login stack.GitLogin) (session, error) {
	keys, err := sshKeys(ctx, login.SSHKey)
	if err != nil {
		return nil, err
	}
	hosts, err := loadKnownHosts(login.KnownHosts)
	if err != nil {
		return nil, fmt.Errorf("known_hosts: %w", err)
	}
	conn, err := r.dial(ctx)
	if err != nil {
		return nil, err
	}
	host := r.Address.hostPort()
	secured, channels, requests, err := ssh.NewClientConn(conn, host, &ssh.ClientConfig{
		User:            cmp.Or(r.Address.user, login.Username, "git"),
		Auth:            []ssh.AuthMethod{ssh.PublicKeys(keys...)},
		HostKeyCallback: hosts.check,
		// Left to choose, the server may show a key of a type that known_hosts does not list.
		HostKeyAlgorithms: hosts.HostKeyAlgorithms(host),
	})
	var refused hostKeyError
	var mismatch *ssh.AlgorithmNegotiationError
	switch {
	case errors.As(err, &refused):
		return nil, refused
	case errors.As(err, &mismatch) && mismatch.What == "host key":
		return nil, fmt.Errorf("the host has no key of a type that known_hosts lists for it; check its keys, and list one: %w", err)
	case err != nil:
		return nil, fmt.Errorf("%w; check that ssh_key may read the repository", err)
	}
	return uploadPackOver(ssh.NewClient(secured, channels, requests), r.Address.path)
}

func uploadPackOver(client *ssh.Client, path string) (session, error) {
	remote, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	in, inErr := remote.StdinPipe()
	out, outErr := remote.StdoutPipe()
	stderr, stderrErr := remote.StderrPipe()
	if err := errors.Join(inErr, outErr, stderrErr); err != nil {
		return nil, err
	}
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	}
	// Forges parse this line themselves, and expect the quotes.
	if err := remote.Start("git-upload-pack '" + strings.ReplaceAll(path, "'", `'\''`) + "'"); err != nil {
		return nil, err
	}
	return newStream(in, out, func() string {
		defer client.Close()
		defer time.AfterFunc(time.Second, func() { client.Close() }).Stop()
		in.Close()
		said, _ := io.ReadAll(io.LimitReader(stderr, 4096)) // Part of it is still of use.
		return string(said)
	}), nil
}

// sshKeys gives the configured key, or else those that ssh would try.
func sshKeys(ctx context.Context, configured string) ([]ssh.Signer, error) {
	if configured != "" {
		key, err := ssh.ParsePrivateKey([]byte(configured))
		if err != nil {
			return nil, fmt.Errorf("ssh_key must be a private key without a passphrase: %w", err)
		}
		return []ssh.Signer{key}, nil
	}
	var keys []ssh.Signer
	if conn, err := new(net.Dialer).DialContext(ctx, "unix", os.Getenv("SSH_AUTH_SOCK")); err == nil {
		context.AfterFunc(ctx, func() { conn.Close() })
		keys, _ = agent.NewClient(conn).Signers() // Without the agent's keys there are still the files.
	}
	for _, name := range []string{"id_ed25519", "id_ecdsa", "id_rsa"} {
		content, _ := os.ReadFile(userSSHFile(name)) // A missing file does not parse.
		if key, err := ssh.ParsePrivateKey(content); err == nil {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func userSSHFile(name string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".ssh", name)
}
