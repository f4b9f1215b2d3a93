package gitrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/transport"

	"driftless/internal/redact"
	"driftless/internal/stack"
)

const (
	defaultTimeout = 5 * time.Minute
	// answerTimeout bounds the wait for a server's list of refs, which unlike a clone is never long.
	answerTimeout = 30 * time.Second
)

// Remote is a repository and the means to reach it. It serves one goroutine at a time.
type Remote struct {
	Address Address
	// Login is called for each connection, as a token may expire.
	Login func(context.Context) (stack.GitLogin, error)
	// Proxy, if nil, is taken from the environment.
	Proxy *url.URL
	// Timeout bounds one fetch. Zero means five minutes.
	Timeout time.Duration

	client *http.Client
}

// DefaultBranch is the full name of the branch that the remote's HEAD names, or Head if none.
func (r *Remote) DefaultBranch(ctx context.Context) (branch string, err error) {
	err = r.talk(ctx, func(_ context.Context, server *server) error {
		if server.refs.Head == nil {
			return errors.New("the repository's HEAD names no commit; set ref")
		}
		branch = server.defaultBranch()
		return nil
	})
	return branch, err
}

// talk connects, reads the list of refs and calls use, all within the time limits.
func (r *Remote) talk(ctx context.Context, use func(context.Context, *server) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := cmp.Or(r.Timeout, defaultTimeout)
	whole := time.AfterFunc(limit, func() {
		cancel(fmt.Errorf("timed out after %s; check the server, or raise fetch_timeout", limit))
	})
	defer whole.Stop()
	answer := time.AfterFunc(answerTimeout, func() {
		cancel(fmt.Errorf("timed out: the server gave no answer in %s", answerTimeout))
	})
	defer answer.Stop()

	login, err := r.Login(ctx)
	if err == nil {
		err = r.converse(ctx, login, func(server *server) error {
			answer.Stop()
			return use(ctx, server)
		})
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("%s: %w", r.Address, context.Cause(ctx))
	}
	// Only the text goes on, since a server's answer or a library's error may repeat a secret.
	var secrets redact.Redactor
	_, password := r.Address.Login()
	secrets.Add(login.Token, password)
	return fmt.Errorf("%s: %s", r.Address, secrets.Text(explain(err, login.Token+password != "")))
}

func (r *Remote) converse(ctx context.Context, login stack.GitLogin, use func(*server) error) error {
	session, err := r.connect(ctx, login)
	if err != nil {
		return err
	}
	defer session.Close()
	refs, err := session.AdvertisedReferencesContext(ctx)
	if err != nil {
		return err
	}
	if refs.IsEmpty() {
		return transport.ErrEmptyRemoteRepository
	}
	return use(&server{session: session, refs: refs})
}

func (r *Remote) connect(ctx context.Context, login stack.GitLogin) (session, error) {
	switch r.Address.scheme {
	case "file":
		return startLocal(ctx, r.Address.path)
	case "ssh":
		return r.connectSSH(ctx, login)
	case "git":
		return r.connectDaemon(ctx)
	default:
		return r.connectHTTP(login)
	}
}

func explain(err error, withToken bool) string {
	switch denied := errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrAuthorizationFailed); {
	case denied && withToken:
		return "authentication failed; check that the token is valid, goes with username, and may read the repository"
	case denied:
		return "authentication failed; set a token that may read the repository"
	case errors.Is(err, transport.ErrRepositoryNotFound):
		return "repository not found; check the URL, and that the token may read it"
	case errors.Is(err, transport.ErrEmptyRemoteRepository):
		return "the repository is empty; push a commit"
	}
	// The answer may be a whole page, as from a proxy.
	return fmt.Sprintf("%.1500s", strings.Join(strings.Fields(err.Error()), " "))
}
