package gitrepo

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/transport"
)

// Address is where a repository is: a URL, git's user@host:path, or a local path.
type Address struct {
	scheme, user, password, host, path string
	port                               int
}

// ParseAddress reads an address. Its errors do not quote the text, which may hold a password.
func ParseAddress(text string) (Address, error) {
	endpoint, err := transport.NewEndpoint(text)
	if err != nil || text == "" {
		return Address{}, errors.New("the repository's URL is not valid; escape any special character in it, or move its password to token")
	}
	address := Address{endpoint.Protocol, endpoint.User, endpoint.Password, endpoint.Host, endpoint.Path, endpoint.Port}
	if address.defaultPort() == 0 && !address.Local() {
		return Address{}, fmt.Errorf("the scheme %q is not supported; use https, ssh or a local path", endpoint.Protocol)
	}
	return address, nil
}

func (a Address) defaultPort() int {
	return map[string]int{"http": 80, "https": 443, "ssh": 22, "git": 9418}[a.scheme]
}

// Local reports whether the repository is on this machine's disk.
func (a Address) Local() bool { return a.scheme == "file" }

// Cleartext reports whether a token sent there would cross a network unencrypted.
func (a Address) Cleartext() bool {
	return a.scheme == "http" && a.hostname() != "localhost" && !net.ParseIP(a.hostname()).IsLoopback()
}

// Host is the host's name, with its port if that is not the default. A local path has none.
func (a Address) Host() string {
	if a.port == 0 || a.port == a.defaultPort() {
		return strings.ToLower(a.host)
	}
	return strings.ToLower(a.hostPort())
}

func (a Address) hostname() string { return strings.Trim(a.host, "[]") }

func (a Address) hostPort() string {
	port := a.port
	if port == 0 {
		port = a.defaultPort()
	}
	return net.JoinHostPort(a.hostname(), strconv.Itoa(port))
}

// URL is the address in that form, with its credentials.
func (a Address) URL() url.URL {
	whole := url.URL{Scheme: a.scheme, Host: a.host, Path: a.path}
	if a.port != 0 {
		whole.Host = a.hostPort()
	}
	if a.password != "" {
		whole.User = url.UserPassword(a.user, a.password)
	} else if a.user != "" {
		whole.User = url.User(a.user)
	}
	return whole
}

// Login is the user and password written in an HTTP address.
func (a Address) Login() (user, password string) {
	if !a.http() {
		return "", ""
	}
	return a.user, a.password
}

func (a Address) http() bool { return strings.HasPrefix(a.scheme, "http") }

// endpoint leaves out the credentials, for go-git prints them in its errors.
func (a Address) endpoint() *transport.Endpoint {
	return &transport.Endpoint{Protocol: a.scheme, Host: a.host, Port: a.port, Path: strings.TrimSuffix(a.path, "/")}
}

// String is the address without credentials. Over HTTP that includes the user, as a token may stand there.
func (a Address) String() string {
	shown := a.endpoint()
	switch {
	case a.Local():
		return a.path
	case a.scheme == "ssh" && !path.IsAbs(a.path):
		return strings.TrimPrefix(a.user+"@"+a.Host()+":"+a.path, "@")
	case a.scheme == "ssh":
		shown.User = a.user
	}
	return shown.String()
}

// Submodule is the address of a submodule's URL, which may be relative to this one.
func (a Address) Submodule(written string) (Address, error) {
	if !strings.HasPrefix(written, "./") && !strings.HasPrefix(written, "../") {
		return ParseAddress(written)
	}
	a.path = path.Join(a.path, written)
	return a, nil
}
