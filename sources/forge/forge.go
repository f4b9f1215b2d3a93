// Package forge reports to GitHub, GitLab and Gitea: commit statuses, and one comment on a pull request.
package forge

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// Config names one repository on a forge.
type Config struct {
	// Kind is "github", "gitlab" or "gitea".
	Kind string
	// URL is the forge's front page, such as https://github.com.
	URL string
	// Repository is "OWNER/NAME"; on GitLab, with any subgroups.
	Repository string
	Token      string
	// App signs in to GitHub if there is no Token.
	App *App
	// CA holds PEM certificates to trust beside the system's, and Proxy is a URL that overrides the environment's.
	CA, Proxy string
}

// App is an installation of a GitHub App. APIURL, if set, overrides the one that follows from Config.URL.
type App struct {
	AppID, InstallationID int64
	PrivateKey, APIURL    string
}

// PullRequest is an open pull request from a branch of the repository itself.
type PullRequest struct {
	Number int64
	// Head is the commit at the tip of its branch.
	Head string
}

// driver speaks to one kind of forge. Lists go by page number.
type driver interface {
	setStatus(ctx context.Context, status Status) error
	// pullRequests leaves out those whose code comes from people who cannot push to the repository.
	pullRequests(ctx context.Context, branch string, page int) (found []PullRequest, next int, err error)
	// self returns the author that the credentials comment as.
	self(ctx context.Context) (string, error)
	comments(ctx context.Context, number int64, page int) (found []posted, next int, err error)
	createComment(ctx context.Context, number int64, body string) error
	editComment(ctx context.Context, number, id int64, body string) error
}

// posted is a comment that is there, by anyone.
type posted struct {
	id           int64
	author, body string
}

const (
	pageSize = 100
	maxPages = 100
)

// Forge is one repository on a forge. It is safe for concurrent use. A call first waits for as long
// as the forge's rate limit asks; it is not tried again, and Refused tells whether that could help.
type Forge struct {
	driver driver
	gate   *gate

	mu     sync.Mutex
	author string
}

// Open makes no request.
func Open(cfg Config) (*Forge, error) {
	owner, name, found := strings.Cut(cfg.Repository, "/")
	if !found || owner == "" || name == "" {
		return nil, fmt.Errorf(`forge %q: repository must be "OWNER/NAME"`, cfg.Kind)
	}
	g, err := newGate(cfg)
	if err != nil {
		return nil, fmt.Errorf("forge %q: %w", cfg.Kind, err)
	}
	f := &Forge{gate: g}
	switch cfg.Kind {
	case "github":
		f.driver, err = newGitHub(cfg, owner, name, g)
	case "gitlab":
		f.driver, err = newGitLab(cfg, g)
	case "gitea":
		f.driver = giteaDriver{url: cfg.URL, token: cfg.Token, owner: owner, name: name, http: newClient(g)}
	default:
		err = errors.New("the kind must be github, gitlab or gitea")
	}
	if err != nil {
		return nil, fmt.Errorf("forge %q: %w", cfg.Kind, err)
	}
	return f, nil
}

// SetStatus sets a commit's status, cut to what the forges accept.
func (f *Forge) SetStatus(ctx context.Context, status Status) error {
	return f.gate.write(ctx, fmt.Sprintf("set the status %s on %.8s", status.Name, status.Commit), func(ctx context.Context) error {
		return f.driver.setStatus(ctx, status.fitted())
	})
}

// PullRequests lists the open pull requests onto a branch. Those from forks are left out.
func (f *Forge) PullRequests(ctx context.Context, branch string) ([]PullRequest, error) {
	var all []PullRequest
	err := f.pages(ctx, "list pull requests", func(ctx context.Context, page int) (int, error) {
		found, next, err := f.driver.pullRequests(ctx, branch, page)
		all = append(all, found...)
		return next, err
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// MaxComment is the most bytes of a comment. It leaves room under GitHub's 65,536 characters, the
// lowest of the forges' limits.
const MaxComment = 60000

// Comment is a comment that is kept up to date.
type Comment struct {
	// Key, of letters, digits and dashes, tells it from others by the same author.
	Key      string
	Markdown string
	// OnlyUpdate replaces an earlier comment, but starts none.
	OnlyUpdate bool
}

// Comment updates a pull request's comment in place, or else creates it.
func (f *Forge) Comment(ctx context.Context, number int64, c Comment) error {
	marker := "<!-- driftless:" + c.Key + " -->"
	body, what := marker+"\n\n"+c.Markdown, fmt.Sprintf("comment on pull request %d", number)
	if len(c.Markdown) > MaxComment {
		return fmt.Errorf("%s: it is longer than %d bytes", what, MaxComment)
	}
	own, err := f.ownComment(ctx, number, marker)
	switch {
	case err != nil:
		return err
	case own == nil && !c.OnlyUpdate:
		return f.gate.write(ctx, what, func(ctx context.Context) error { return f.driver.createComment(ctx, number, body) })
	case own != nil && strings.TrimSpace(own.body) != strings.TrimSpace(body):
		return f.gate.write(ctx, what, func(ctx context.Context) error { return f.driver.editComment(ctx, number, own.id, body) })
	}
	return nil
}

// ownComment goes by author as well as marker, for anyone can copy the marker.
func (f *Forge) ownComment(ctx context.Context, number int64, marker string) (*posted, error) {
	author, err := f.self(ctx)
	if err != nil {
		return nil, err
	}
	var own *posted
	err = f.pages(ctx, fmt.Sprintf("read the comments of pull request %d", number), func(ctx context.Context, page int) (int, error) {
		found, next, err := f.driver.comments(ctx, number, page)
		for _, c := range found {
			if c.author == author && strings.HasPrefix(c.body, marker) {
				own = &c
				return 0, nil
			}
		}
		return next, err
	})
	return own, err
}

func (f *Forge) self(ctx context.Context) (string, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.author != "" {
		return f.author, nil
	}
	err := f.gate.read(ctx, "ask whose the token is", func(ctx context.Context) (err error) {
		f.author, err = f.driver.self(ctx)
		return err
	})
	return f.author, err
}

// pages calls read with each page's number, until it returns no next one.
func (f *Forge) pages(ctx context.Context, what string, read func(ctx context.Context, page int) (next int, err error)) error {
	for page, count := 1, 0; page != 0; count++ {
		if count == maxPages {
			return fmt.Errorf("%s: there are more than %d pages", what, maxPages)
		}
		err := f.gate.read(ctx, what, func(ctx context.Context) (err error) {
			page, err = read(ctx, page)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
