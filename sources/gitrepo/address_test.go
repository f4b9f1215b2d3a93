package gitrepo

import (
	"strings"
	"testing"
)

func TestAddresses(t *testing.T) {
	for _, c := range []struct{ text, shown, host, sibling string }{
		{"git@github.com:acme/infra.git", "git@github.com:acme/infra.git", "github.com", "git@github.com:acme/lib.git"},
		{"git@ssh.dev.azure.com:v3/acme/ops/infra", "git@ssh.dev.azure.com:v3/acme/ops/infra", "ssh.dev.azure.com", "git@ssh.dev.azure.com:v3/acme/ops/lib.git"},
		{"ssh://git@example.com:22/acme/infra", "ssh://git@example.com/acme/infra", "example.com", "ssh://git@example.com/acme/lib.git"},
		{"ssh://git@[::1]:2222/infra", "ssh://git@[::1]:2222/infra", "[::1]:2222", "ssh://git@[::1]:2222/lib.git"},
		{"https://me:password@Example.com:443/acme/infra/", "https://Example.com/acme/infra", "example.com", "https://Example.com/acme/lib.git"},
		{"https://token@example.com:8443/My%20Project/infra", "https://example.com:8443/My Project/infra", "example.com:8443", "https://example.com:8443/My Project/lib.git"},
		{"/srv/my repos/infra", "/srv/my repos/infra", "", "/srv/my repos/lib.git"},
		{"file:///srv/my%20repos/infra", "/srv/my repos/infra", "", "/srv/my repos/lib.git"},
	} {
		address, err := ParseAddress(c.text)
		if err != nil {
			t.Fatalf("%s: %v", c.text, err)
		}
		sibling, err := address.Submodule("../lib.git")
		if err != nil || address.String() != c.shown || address.Host() != c.host || sibling.String() != c.sibling {
			t.Errorf("%s: shown as %s, host %s, sibling %s, %v", c.text, address, address.Host(), sibling, err)
		}
	}
	for _, text := range []string{"", "ftp://example.com/infra", "https://me:%zz@example.com/infra"} {
		if _, err := ParseAddress(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzAddress(f *testing.F) {
	for _, seed := range [][2]string{{"https", "example.com/a.git"}, {"ssh", "[::1]:22/~a"}, {"git", "a:1"}, {"file", "/a"}} {
		f.Add(seed[0], seed[1], "../b")
	}
	f.Fuzz(func(t *testing.T, scheme, rest, relative string) {
		if strings.Contains(scheme+rest+relative, "HUSH") || strings.ContainsAny(scheme, ":") {
			return
		}
		address, err := ParseAddress(scheme + "://me:HUSH@" + rest)
		if err == nil && scheme != "" {
			address, err = address.Submodule(relative)
			if shown := address.String() + address.Host(); strings.Contains(shown, "HUSH") {
				t.Errorf("shown as %s", shown)
			}
		}
		if err != nil && strings.Contains(err.Error(), "HUSH") {
			t.Error(err)
		}
	})
}
