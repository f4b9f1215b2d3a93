package config

import (
	"bytes"
	"crypto/x509"
	"errors"
	"io"
	"strings"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"golang.org/x/crypto/ssh"

	"driftless/internal/hclfile"
)

// material is a kind of key or certificate. It is read once here, so that `validate` and a reload
// refuse what a fetch would. A parser's error is not shown: it may quote the secret.
type material struct {
	what  string
	sound func(text []byte) bool
}

func sshKey() material {
	return material{"a private key without a passphrase", func(text []byte) bool {
		_, err := ssh.ParsePrivateKey(text)
		return err == nil
	}}
}

func hostKeys() material {
	return material{"lines of a known_hosts file", func(text []byte) bool {
		_, _, _, _, _, err := ssh.ParseKnownHosts(text)
		return err == nil || errors.Is(err, io.EOF) && text[0] == '#' // With only comments, a fetch says which line to add.
	}}
}

func certificates() material {
	return material{"PEM certificates", x509.NewCertPool().AppendCertsFromPEM}
}

func appKey() material {
	return material{"the App's RSA private key, as PEM", func(text []byte) bool {
		_, err := ghinstallation.NewAppsTransport(nil, 0, text)
		return err == nil
	}}
}

func releaseKey() material {
	return material{"an armored GPG public key", func(text []byte) bool {
		return bytes.Contains(text, []byte("-----BEGIN PGP PUBLIC KEY BLOCK-----"))
	}}
}

func (l *loader) material(b *hclfile.Body, key string, kind material, into *string) {
	switch {
	case !l.pasted(b, key, into) || kind.sound([]byte(*into)):
	case strings.ContainsAny(*into, " \n"):
		b.Fail(key, "%s must be %s", key, kind.what)
	default:
		b.Fail(key, `%s must be %s, and not a path; write %[1]s = file("PATH")`, key, kind.what)
	}
}
