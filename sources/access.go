package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"

	"driftless/internal/stack"
	"driftless/sources/forge"
	"driftless/sources/gitrepo"
)

// tokenTimeout bounds the request for a GitHub App's token.
const tokenTimeout = 30 * time.Second

// access knows how to reach each git host, and gives a login to its own host only.
type access struct {
	// own is the zero Address for a directory.
	own     gitrepo.Address
	login   stack.GitLogin
	app     *ghinstallation.Transport
	hosts   map[string]stack.GitLogin
	proxy   *url.URL
	timeout time.Duration
}

func newAccess(cfg Config) (_ *access, err error) {
	a := &access{login: cfg.Login, hosts: map[string]stack.GitLogin{}, timeout: cfg.Timeout}
	for host, login := range cfg.Hosts {
		a.hosts[strings.ToLower(host)] = login
	}
	if (cfg.URL == "") == (cfg.Dir == "") {
		return nil, errors.New("set either url or dir")
	}
	if cfg.URL != "" {
		if a.own, err = gitrepo.ParseAddress(cfg.URL); err != nil {
			return nil, err
		}
		user, password := a.own.Login()
		a.login.Username, a.login.Token = cmp.Or(a.login.Username, user), cmp.Or(a.login.Token, password)
	}
	if a.proxy, err = gitrepo.ParseProxy(cfg.Proxy); err != nil {
		return nil, fmt.Errorf("proxy: %w", err)
	}
	if cfg.GitHubApp != nil {
		if a.app, err = a.installation(*cfg.GitHubApp); err != nil {
			return nil, fmt.Errorf("github_app: %w", err)
		}
	}
	return a, nil
}

func (a *access) installation(app GitHubApp) (*ghinstallation.Transport, error) {
	transport, err := gitrepo.HTTPTransport(a.login.CA, a.proxy)
	if err != nil {
		return nil, err
	}
	tokens, err := ghinstallation.New(transport, app.AppID, app.InstallationID, []byte(app.PrivateKey))
	if err != nil {
		return nil, err
	}
	api, err := forge.GitHubAPI("https://" + a.own.Host())
	if err != nil {
		return nil, err
	}
	tokens.BaseURL = strings.TrimSuffix(cmp.Or(app.APIURL, api), "/")
	return tokens, nil
}

// ownLogin holds a GitHub App's token, if there is an App, that is good for at least a minute.
func (a *access) ownLogin(ctx context.Context) (stack.GitLogin, error) {
	login := a.login
	if a.app == nil {
		return login, nil
	}
	ctx, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	token, err := a.app.Token(ctx)
	if err != nil {
		if refused, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && refused.Response != nil {
			refused.Response.Body.Close() // The library leaves that to its caller.
		}
		return login, fmt.Errorf("github_app: %w; check app_id, installation_id and private_key", err)
	}
	login.Username, login.Token = gitrepo.TokenUser, token
	return login, nil
}

func (a *access) ownLogins(ctx context.Context) (map[string]stack.GitLogin, error) {
	login, err := a.ownLogin(ctx)
	if err != nil || a.own.Host() == "" || login == (stack.GitLogin{}) {
		return nil, err
	}
	if login.Token != "" {
		login.Username = cmp.Or(login.Username, gitrepo.TokenUser)
	}
	return map[string]stack.GitLogin{a.own.Host(): login}, nil
}

func (a *access) ownRemote() *gitrepo.Remote {
	return &gitrepo.Remote{Address: a.own, Login: a.ownLogin, Proxy: a.proxy, Timeout: a.timeout}
}

// remote reaches a repository that the source's files name.
func (a *access) remote(address gitrepo.Address) *gitrepo.Remote {
	remote := a.ownRemote()
	remote.Address = address
	remote.Login = func(ctx context.Context) (login stack.GitLogin, err error) {
		// It could be another source's, which whoever pushes to this one may not read.
		if address.Local() && a.own.Host() != "" {
			return login, errors.New("a repository on another machine may not name one on the daemon's disk; use its URL")
		}
		login, listed := a.hosts[address.Host()]
		if !listed && address.Host() == a.own.Host() {
			login, err = a.ownLogin(ctx)
		}
		if login.Token != "" && address.Cleartext() && !a.own.Cleartext() {
			return login, errors.New("the host's token is not sent unencrypted; use an https URL")
		}
		return login, err
	}
	return remote
}
