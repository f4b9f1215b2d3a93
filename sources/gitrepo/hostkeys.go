package gitrepo

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
)

type knownHosts struct{ *knownhosts.HostKeyDB }

// loadKnownHosts reads the configured lines, or else the files that ssh would read.
func loadKnownHosts(configured string) (knownHosts, error) {
	files := slices.DeleteFunc([]string{userSSHFile("known_hosts"), "/etc/ssh/ssh_known_hosts"}, func(name string) bool {
		_, err := os.Stat(name)
		return err != nil
	})
	if configured != "" { // The library reads only files.
		file, err := os.CreateTemp("", "known_hosts")
		if err != nil {
			return knownHosts{}, err
		}
		defer os.Remove(file.Name())
		_, err = file.WriteString(configured)
		if err = errors.Join(err, file.Close()); err != nil {
			return knownHosts{}, err
		}
		files = []string{file.Name()}
	}
	db, err := knownhosts.NewDB(files...)
	return knownHosts{db}, err
}

type hostKeyError string

func (e hostKeyError) Error() string { return string(e) }

func (k knownHosts) check(host string, _ net.Addr, key ssh.PublicKey) error {
	// Only the name counts: behind a proxy, the connection's address is not the host's.
	err := k.HostKeyCallback()(host, &net.TCPAddr{}, key)
	advice := fmt.Sprintf("if %s is the server's fingerprint,", ssh.FingerprintSHA256(key))
	line := knownhosts.Line([]string{host}, key)
	switch {
	case knownhosts.IsHostUnknown(err):
		return hostKeyError(fmt.Sprintf("host key unknown; %s then in the configuration, add this line to known_hosts: %s", advice, line))
	case knownhosts.IsHostKeyChanged(err):
		return hostKeyError(fmt.Sprintf("host key changed, so this may be another server; %s replace its line in known_hosts with: %s", advice, line))
	}
	return err
}
