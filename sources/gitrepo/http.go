package gitrepo

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/url"

	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"

	"driftless/internal/stack"
)

// TokenUser goes with a token that has no user name. GitHub Apps need it; GitLab, Gitea and
// Azure DevOps take any.
const TokenUser = "x-access-token"

// ParseProxy gives nil for no text. Its error does not quote the text, which may hold a password.
func ParseProxy(text string) (proxy *url.URL, err error) {
	if text != "" {
		if proxy, err = url.Parse(text); err != nil || proxy.Host == "" {
			return nil, errors.New("it must be a URL such as http://proxy.example.com:3128")
		}
	}
	return proxy, nil
}

// HTTPTransport trusts the PEM certificates beside the system's, and goes through the proxy, or
// else the environment's.
func HTTPTransport(ca string, proxy *url.URL) (*http.Transport, error) {
	made := http.DefaultTransport.(*http.Transport).Clone()
	// Without pings, every poll would wait on a connection that a firewall has silently dropped.
	made.HTTP2 = &http.HTTP2Config{SendPingTimeout: answerTimeout}
	if proxy != nil {
		made.Proxy = http.ProxyURL(proxy)
	}
	if ca == "" {
		return made, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM([]byte(ca)) {
		return nil, errors.New("ca_cert holds no PEM certificate")
	}
	made.TLSClientConfig = &tls.Config{RootCAs: roots}
	return made, nil
}

func (r *Remote) connectHTTP(login stack.GitLogin) (session, error) {
	if r.client == nil {
		made, err := HTTPTransport(login.CA, r.Proxy)
		if err != nil {
			return nil, err
		}
		r.client = &http.Client{Transport: made}
	}
	user, password := r.Address.Login()
	user, password = cmp.Or(login.Username, user), cmp.Or(login.Token, password)
	var auth transport.AuthMethod
	if user != "" || password != "" {
		auth = &githttp.BasicAuth{Username: cmp.Or(user, TokenUser), Password: password}
	}
	return githttp.NewClient(r.client).NewUploadPackSession(r.Address.endpoint(), auth)
}
