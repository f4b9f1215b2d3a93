package rig

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
)

// Keys is one RSA key in each form that a configuration takes, with no final newline.
type Keys struct{ Cert, Private, Authorized, KnownHost string }

// SampleKeys gives the key of the standard library's test servers, which is no secret.
func SampleKeys(t testing.TB) Keys {
	server := httptest.NewTLSServer(nil)
	server.Close()
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	Check(t, err)
	public, err := ssh.NewPublicKey(server.Certificate().PublicKey)
	Check(t, err)
	armored := func(kind string, der []byte) string {
		return strings.TrimSpace(string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	line := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))
	return Keys{armored("CERTIFICATE", server.Certificate().Raw), armored("PRIVATE KEY", der), line, "git.example.com " + line}
}
